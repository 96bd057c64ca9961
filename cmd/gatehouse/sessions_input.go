package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// maxInputBytes is the limit on a request, which keeps an endless stdin from filling memory.
const maxInputBytes = 512 << 10

// workFlags go with a work's input.
type workFlags struct {
	keyed  api.Keyed
	schema string
	wait   bool
}

func (f *workFlags) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&f.wait, "wait", false, "go on as the command wait does, and print the answer instead of the id")
	command.Flags().StringVar(&f.schema, "output-schema", "", "a JSON `schema`, or a file that has one; the answer must be JSON that fits it")
	keyFlag(command, &f.keyed)
}

// read takes the input from its argument, if there is one, and else from stdin.
func (f *workFlags) read(args []string) (work api.NewWork, err error) {
	if work.OutputSchema, err = readSchema(f.schema); err != nil {
		return work, err
	}
	var input string
	switch {
	case len(args) > 0 && args[0] != "-":
		input = args[0]
	case len(args) == 0 && term.IsTerminal(stdin):
		return work, usagef("give the input as an argument or on stdin, or give - to type it")
	default:
		if input, err = readText(os.Stdin); err != nil {
			return work, fmt.Errorf("reading the input: %w", err)
		}
	}
	if !utf8.ValidString(input) {
		return work, errors.New("the input is not UTF-8 text")
	}
	work.Keyed = f.keyed
	work.Input, err = verb.Encode(input)
	return work, err
}

func readSchema(given string) (json.RawMessage, error) {
	if given == "" {
		return nil, nil
	}
	if !strings.HasPrefix(strings.TrimSpace(given), "{") {
		file, err := os.Open(given)
		if err == nil {
			defer file.Close()
			given, err = readText(file)
		}
		if err != nil {
			return nil, fmt.Errorf("reading --output-schema: %w", err)
		}
	}
	var schema json.RawMessage
	if err := json.Unmarshal([]byte(given), &schema); err != nil {
		return nil, usagef("--output-schema is not JSON: %v", err)
	}
	return schema, nil
}

// readText follows a byte order mark, which some editors and shells write.
func readText(from io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), maxInputBytes+1))
	if len(text) > maxInputBytes {
		return "", errors.New("it is over the limit of 512 KiB for a request")
	}
	return string(text), err
}
