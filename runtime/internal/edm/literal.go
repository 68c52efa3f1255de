package edm

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// patterns holds the text of each type that is written without quotes, or inside quotes that it
// must not be able to end.
var patterns = sync.OnceValue(func() map[string]*regexp.Regexp {
	integer, number := regexp.MustCompile(`^-?\d+$`), `-?\d+(\.\d+)?([eE][-+]?\d{1,3})?`
	float := regexp.MustCompile(`^(` + number + `|-?INF|NaN)$`)
	duration := regexp.MustCompile(`^-?P(\d+D)?(T(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?$`)
	return map[string]*regexp.Regexp{
		"Byte": integer, "SByte": integer, "Int16": integer, "Int32": integer, "Int64": integer,
		"Decimal": regexp.MustCompile(`^` + number + `$`), "Double": float, "Single": float,
		"Boolean":   regexp.MustCompile(`^(true|false)$`),
		"Guid":      regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`),
		"Date":      regexp.MustCompile(`^\d{4}-\d\d-\d\d$`),
		"TimeOfDay": regexp.MustCompile(`^\d\d:\d\d(:\d\d(\.\d+)?)?$`),
		"Time":      duration, "Duration": duration,
	}
})

// Literal returns a value as it is written in a URL, before percent-encoding. The text is the value
// in ordinary JSON, without the quotes of a string. Text that is not a value of the type is an
// error, so no value can change the meaning of the expression around it.
func (t Type) Literal(v Version, text string) (string, error) {
	switch {
	case t.Name == "String":
		return quote(text)
	case t.IsEnum():
		members, err := quote(text)
		if v == V2 {
			return members, err
		}
		return t.Name + members, err
	case t.IsTime():
		instant, err := time.Parse(time.RFC3339Nano, text)
		if err != nil {
			return "", t.errNotValue(text)
		}
		return t.TimeLiteral(v, instant)
	case t.Name == "Binary":
		return binaryLiteral(v, text)
	case t.Name == "Double", t.Name == "Single":
		text = strings.Replace(text, "Infinity", "INF", 1)
	}
	switch pattern := patterns()[t.Name]; {
	case pattern == nil:
		return "", fmt.Errorf("an Edm.%s cannot be written in a URL", t.Name)
	case !pattern.MatchString(text):
		return "", t.errNotValue(text)
	}
	return t.decorate(v, text), nil
}

func (t Type) errNotValue(text string) error {
	return fmt.Errorf("%.60q is not an Edm.%s", text, t.Name)
}

// decorate adds the prefix or suffix by which a literal names its type.
func (t Type) decorate(v Version, text string) string {
	if t.Name == "Decimal" {
		text = withoutExponent(text)
	}
	switch {
	case t.Name == "Duration":
		return "duration'" + text + "'"
	case t.Name == "Time":
		return "time'" + text + "'"
	case v == V4, strings.HasSuffix(text, "INF"), text == "NaN":
		return text
	case t.Name == "Guid":
		return "guid'" + text + "'"
	}
	return text + map[string]string{"Int64": "L", "Decimal": "M", "Double": "d", "Single": "f"}[t.Name]
}

// withoutExponent spells out a number, because a decimal literal has no exponent before OData 4.01.
func withoutExponent(number string) string {
	mantissa, exponent, found := strings.Cut(strings.ToLower(number), "e")
	if !found {
		return number
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	shift, _ := strconv.Atoi(exponent)         // the pattern has checked it
	exact, _ := new(big.Rat).SetString(number) // likewise
	return exact.FloatString(max(len(fraction)-shift, 0))
}

func quote(text string) (string, error) {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", errors.New("the text is not valid UTF-8, or holds a zero byte")
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'", nil
}

func binaryLiteral(v Version, text string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", errors.New("the value is not base64")
	}
	if v == V2 {
		return "binary'" + strings.ToUpper(hex.EncodeToString(data)) + "'", nil
	}
	return "binary'" + base64.URLEncoding.EncodeToString(data) + "'", nil
}
