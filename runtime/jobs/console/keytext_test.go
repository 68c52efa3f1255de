package console

import (
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

func TestAKeyIsQuotedOnlyIfItWouldBeUnclear(t *testing.T) {
	for key, want := range map[string]string{
		`\\North\TT-101.PV`: `\\North\TT-101.PV`,
		"Kessel 3 °C":       "Kessel 3 °C",
		"":                  `""`,
		`""`:                `"\"\""`,
		"a ":                `"a "`,
		"a\r\n\x00\xff":     `"a\r\n\x00\xff"`,
		"a\u202eb":          `"a\u202eb"`,

		"a" + strings.Repeat("é", 1000) + "z": "a" + strings.Repeat("é", 79) + " … " + strings.Repeat("é", 30) + "z (2,002 bytes)",
	} {
		expect.Equal(t, "the text", keyText(key), want)
	}
}
