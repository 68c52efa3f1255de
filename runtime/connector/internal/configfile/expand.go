package configfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
)

// maxFileBytes limits the configuration, which may list thousands of inputs, and each secret file.
const maxFileBytes = 16 << 20

var (
	// stringOrPlaceholder matches a JSON string, or a placeholder that stands where a value would.
	stringOrPlaceholder = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\$\{[^}\n]*\}`)
	placeholder         = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	variableName        = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	numberOrBool        = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)$`)
)

// readText returns a file as UTF-8.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	return settingsfile.DecodeText(data)
}

// expand fills in the placeholders of a JSON text. A value stays one value on one line, whatever it
// holds, and is not searched for further placeholders.
func (f *File) expand(text []byte) ([]byte, error) {
	var expanded []byte
	var errs []error
	end, line := 0, 1
	for _, at := range stringOrPlaceholder.FindAllIndex(text, -1) {
		between := text[end:at[0]]
		line += bytes.Count(between, []byte("\n"))
		value, err := f.expandValue(text[at[0]:at[1]])
		if err != nil {
			errs = append(errs, fmt.Errorf("line %d: %w", line, err))
		}
		expanded, end = append(append(expanded, between...), value...), at[1]
	}
	return append(expanded, text[end:]...), errors.Join(errs...)
}

func (f *File) expandValue(token []byte) ([]byte, error) {
	if token[0] != '"' {
		value, err := f.lookUp(string(token))
		if value = strings.TrimSpace(value); err == nil && !numberOrBool.MatchString(value) {
			err = fmt.Errorf("%s is not a number, true or false; for text, put it in quotes", token)
		}
		return []byte(value), err
	}
	var text string
	if !bytes.Contains(token, []byte("${")) {
		return token, nil
	} else if json.Unmarshal(token, &text) != nil {
		return token, nil //nolint:nilerr // the parser reports it, with its column
	}
	var errs []error
	text = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		value, err := f.lookUp(match)
		errs = append(errs, err)
		return value
	})
	quoted, err := json.Marshal(text)
	return quoted, errors.Join(append(errs, err)...)
}

// lookUp returns the value of one placeholder.
func (f *File) lookUp(placeholder string) (string, error) {
	if placeholder == "$${" {
		return "${", nil
	}
	name, closed := strings.CutSuffix(placeholder[len("${"):], "}")
	if path, isFile := strings.CutPrefix(name, "file:"); isFile && closed {
		text, err := readText(f.Path(path))
		value := strings.TrimRight(string(text), "\r\n")
		if f.Secrets.add(value); err == nil && value == "" {
			err = fmt.Errorf("the file %s is empty", f.Path(path))
		} else if err == nil && strings.ContainsAny(value, "\x00\uFFFD") {
			err = fmt.Errorf("the file %s is not text in UTF-8, or in UTF-16 with a byte-order mark", f.Path(path))
		}
		return value, err
	}
	if !closed || !variableName.MatchString(name) {
		// The text is not quoted, because it may be a part of a password.
		return "", errors.New(`want ${VARIABLE} or ${file:PATH}; write $${ for the characters ${`)
	}
	value, isSet := os.LookupEnv(name)
	if redact.IsSecretName(name) {
		f.Secrets.add(value)
	}
	switch {
	case !isSet:
		return "", fmt.Errorf("the environment variable %s is not set", name)
	case !utf8.ValidString(value):
		return "", fmt.Errorf("the environment variable %s is not UTF-8", name)
	}
	return value, nil
}
