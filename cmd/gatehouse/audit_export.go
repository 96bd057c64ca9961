package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/audit"
	"github.com/gatehouse/gatehouse/internal/client"
)

func (o *options) auditExportCommand() *cobra.Command {
	var filter auditFilter
	var format, output string
	export := action("export", "Write calls and changes as JSON Lines or CSV, newest first", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		query, err := filter.query()
		if err != nil {
			return err
		}
		if err := checkOneOf("--format", format, audit.Formats); err != nil {
			return err
		}
		if query["format"] = format; format == "" && strings.EqualFold(filepath.Ext(output), ".csv") {
			query["format"] = string(audit.CSV)
		}
		if o.json {
			return usagef("an export is not one JSON value; leave --json out, or use `audit list --json`")
		}
		return o.exportAudit(ctx, query, output)
	})
	filter.addFlags(export)
	export.Flags().StringVar(&format, "format", "", "the `format`: "+joined(audit.Formats)+" (default: csv for an output that ends in .csv, else jsonl)")
	export.Flags().StringVar(&output, "output", "", "write this `file`, which appears only once it is whole (default: stdout)")
	return export
}

func (o *options) exportAudit(ctx context.Context, query map[string]string, output string) error {
	c, err := o.admin()
	if err != nil {
		return err
	}
	download := func(ctx context.Context, to io.Writer) error {
		answer, err := client.Open(ctx, c, "/audit/export", query)
		if err != nil {
			return err
		}
		defer answer.Close()
		if _, err = io.Copy(to, answer); errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the server broke off; its log has the cause")
		}
		if err != nil {
			return fmt.Errorf("the export is incomplete: %w", err)
		}
		return nil
	}
	if output == "" || output == "-" {
		return download(ctx, os.Stdout)
	}
	return writeWhole(ctx, output, download)
}

// writeWhole replaces a file by what write gives, for its owner alone to read.
// After an error or an interrupt, the file is as it was.
func writeWhole(ctx context.Context, path string, write func(context.Context, io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; leave out --output to write to a pipe or a device", path)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	partial, err := os.CreateTemp(filepath.Dir(path), ".gatehouse-partial-")
	if err != nil {
		return fmt.Errorf("can't write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(write(ctx, partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
