package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/gatehouse/gatehouse/internal/testkit/process"
)

// postgres is a server with its default settings. Unlike the tests', it syncs.
type postgres struct {
	server *process.Process
	url    string
}

// startPostgres serves the cluster in dir, making it if there is none.
func startPostgres(ctx context.Context, programs, dir string) (*postgres, error) {
	programs, err := filepath.Abs(programs)
	if err != nil {
		return nil, err
	}
	owner, err := postgresOwner()
	if err != nil {
		return nil, err
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(programs, name), append(args, "-D", dir)...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{"PATH=/usr/bin:/bin", "LC_ALL=C"}, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	if os.Mkdir(dir, 0o700) == nil {
		if owner != nil {
			if err := os.Chown(dir, int(owner.Uid), int(owner.Gid)); err != nil {
				return nil, err
			}
		}
		if output, err := command("initdb", "-U", "gatehouse", "-A", "trust", "-E", "UTF8", "--no-locale").CombinedOutput(); err != nil {
			return nil, fmt.Errorf("initdb in %s: %w: %s", dir, err, output)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	if err := listener.Close(); err != nil {
		return nil, err
	}
	p := &postgres{url: "postgres://gatehouse@127.0.0.1:" + port + "/postgres?sslmode=disable"}
	if p.server, err = process.Start(command("postgres", "-h", "127.0.0.1", "-p", port, "-k", "")); err != nil {
		return nil, err
	}
	if _, err := p.server.AwaitLog(ctx, "ready to accept connections"); err != nil {
		p.server.Kill()
		return nil, err
	}
	return p, nil
}

// postgresOwner is nil for this user. PostgreSQL won't run as root.
func postgresOwner() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// vacuum does what autovacuum would have done while a real trail grew.
func (p *postgres) vacuum(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, p.url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "VACUUM ANALYZE executions")
	return errors.Join(err, conn.Close(ctx))
}

// stop asks for a clean shutdown, so that the cluster can be copied.
func (p *postgres) stop() {
	defer p.server.Kill()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if p.server.Signal(os.Interrupt) == nil {
		_, _ = p.server.Wait(ctx) // one that had to be killed recovers at its next start
	}
}
