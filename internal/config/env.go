package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// environment holds the env file's values. The process's own come first.
type environment map[string]string

var reference = regexp.MustCompile(`\$?\$\{([^}]*)\}`)

// expand replaces each ${NAME} in text. $${NAME} stands for the text ${NAME}.
func (env environment) expand(text string) (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, "$$") {
			return found[1:]
		}
		name := found[len("${") : len(found)-1]
		value, set := os.LookupEnv(name)
		if !set {
			value, set = env[name]
		}
		if !set {
			err = fmt.Errorf("%s is not set, in the environment or in env_file (write $%s for that text itself)", found, found)
		}
		return value
	})
	return expanded, err
}

func readEnvFile(path string) (environment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	values, err := godotenv.Parse(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		// The parser's own message quotes the file, which holds secrets.
		return nil, fmt.Errorf("%s has a line that isn't NAME=value, or a quote that isn't closed", path)
	}
	return values, nil
}
