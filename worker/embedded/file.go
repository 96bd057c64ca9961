package embedded

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	schema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"
)

// retention is how long an ended workflow can still be looked at.
const retention = 7 * 24 * time.Hour

func sqliteAt(path, journal string) *config.SQL {
	synchronous := "full"
	if journal == "off" {
		synchronous = "off"
	}
	return &config.SQL{
		PluginName:        sqlite.PluginName,
		DatabaseName:      (&url.URL{Path: path}).EscapedPath(),
		ConnectAttributes: map[string]string{"mode": "rwc", "journal_mode": journal, "synchronous": synchronous},
	}
}

// createFile makes the file unless it exists. The schema goes in statement by
// statement, so it gets its name only once it is whole.
func createFile(path string, searchAttributes []string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := path + ".new"
	// A log that outlived its database would be replayed into the new one.
	for _, leftover := range []string{draft, path + "-wal", path + "-shm"} {
		if err := os.RemoveAll(leftover); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(draft, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(fillFile(sqliteAt(draft, "off"), searchAttributes), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func fillFile(database *config.SQL, searchAttributes []string) error {
	if err := schema.SetupSchema(database); err != nil {
		return err
	}
	keywords := map[string]enums.IndexedValueType{}
	for _, name := range searchAttributes {
		keywords[name] = enums.INDEXED_VALUE_TYPE_KEYWORD
	}
	namespace, err := schema.NewNamespaceConfig(clusterName, Namespace, false, keywords)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return schema.CreateNamespaces(database, namespace)
}
