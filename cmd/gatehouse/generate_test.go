package main

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/reference"
	"github.com/gatehouse/gatehouse/server"
)

// The generator is a test because only this package can build the command
// tree, and a test stays out of the binary.
//go:generate go test -vet=off -run ^TestReferenceIsFresh$ . -write-reference

var writeReference = flag.Bool("write-reference", false, "write docs/reference anew")

const referenceDir = "../../docs/reference"

func TestReferenceIsFresh(t *testing.T) {
	wanted, err := reference.Files(newRoot())
	require.NoError(t, err)
	description, err := server.OpenAPI()
	require.NoError(t, err)
	wanted["openapi.json"] = string(description) + "\n"
	if *writeReference {
		files := fstest.MapFS{}
		for name, text := range wanted {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
		require.NoError(t, os.RemoveAll(referenceDir))
		require.NoError(t, os.CopyFS(referenceDir, files))
	}

	stored, dir := map[string]string{}, os.DirFS(referenceDir)
	require.NoError(t, fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(dir, name)
		stored[name] = string(text)
		return err
	}))
	const remedy = "docs/reference is stale: run `make generate`"
	require.Equal(t, slices.Sorted(maps.Keys(wanted)), slices.Sorted(maps.Keys(stored)), remedy)
	for name, text := range wanted {
		require.Equal(t, text, stored[name], remedy)
	}
}
