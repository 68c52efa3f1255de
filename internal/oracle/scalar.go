package oracle

import (
	"encoding/json"
	"math"
	"regexp/syntax"
	"strconv"
	"strings"
)

func (g *sampler) number(all []*schema, whole bool) json.Number {
	low, high, step := math.Inf(-1), math.Inf(1), 0.0
	edges := []string{"0", "-1", "2147483647"}
	for _, s := range all {
		for _, bound := range []*float64{s.Min, s.ExclusiveMin.Value} {
			if bound != nil {
				low = max(low, *bound)
			}
		}
		for _, bound := range []*float64{s.Max, s.ExclusiveMax.Value} {
			if bound != nil {
				high = min(high, *bound)
			}
		}
		if s.MultipleOf != nil {
			step = *s.MultipleOf
		}
		switch whole = whole || s.Type.Is("integer") || strings.Contains(s.Format, "int"); {
		case strings.HasPrefix(s.Format, "uint"):
			low = max(low, 0)
		case s.Format == "int64":
			edges = append(edges, "9007199254740993") // which a float64 cannot hold
		}
	}
	if !whole {
		edges = append(edges, "0.1", "-1234.567890123", "1e-7")
	}
	if math.IsInf(low, 0) && math.IsInf(high, 0) && step == 0 && g.IntN(2) == 0 {
		return json.Number(pick(g.Rand, edges))
	}
	low = max(low, min(0, high-100))
	x := low + g.Float64()*min(high-low, 100)
	switch {
	case step > 0:
		x = math.Ceil(x/step) * step
	case whole:
		x = math.Round(x)
	}
	return json.Number(strconv.FormatFloat(x, 'f', -1, 64))
}

var formatted = map[string][]string{
	"date-time": {"2024-02-29T23:59:58Z", "1999-12-31T01:02:03.456+05:30", "2031-07-04T12:00:00.123456789-08:00"},
	"date":      {"2024-02-29", "1970-01-01"},
	"byte":      {"c3R1cmR5", "+/8=", "AA=="},
	"base64":    {"c3R1cmR5", "+/8="},
	"binary":    {"some-content"},
	"int64":     {"42", "-9007199254740993"},
	"uint64":    {"42", "18446744073709551615"},
	"decimal":   {"0.10", "12345678901234567890.123"},
	"uuid":      {"3f2b8c1e-9d4a-4e6f-8a7b-5c0d1e2f3a4b"},
	"email":     {"a+b@plant.example"},
	"uri":       {"https://plant.example/a?b=c"},
}

// alphabets hold the characters that are most likely to be escaped wrongly.
var alphabets = map[placement][]rune{
	inJSON:   []rune("abcXYZ019 \"\\/<&'\né€😀"),
	inPairs:  []rune("abcXYZ019 &=+/?#%;:é"),
	inHeader: []rune("abcXYZ019-_/+%:"),
}

func (g *sampler) text(all []*schema, depth int) string {
	least, most := 1, 8
	for _, s := range all {
		if values := formatted[strings.ToLower(s.Format)+s.ContentEncoding]; values != nil {
			return pick(g.Rand, values)
		}
	}
	for _, s := range all {
		if parsed, err := syntax.Parse(s.Pattern, syntax.Perl); s.Pattern != "" && err == nil {
			return g.matching(parsed)
		}
		least = max(least, int(min(s.MinLength, 1000)))
		if most = max(most, least); s.MaxLength != nil {
			most = int(min(uint64(most), *s.MaxLength))
		}
	}
	alphabet := alphabets[g.placement]
	if g.placement != inJSON && depth > 0 {
		alphabet = []rune("abcXYZ019&+%/")
	}
	text := make([]rune, min(most, least+g.IntN(8)))
	for i := range text {
		text[i] = pick(g.Rand, alphabet)
	}
	return string(text)
}

// matching returns a text that a pattern matches.
func (g *sampler) matching(re *syntax.Regexp) string {
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "x"
	case syntax.OpCharClass:
		return g.charFrom(re.Rune)
	case syntax.OpAlternate:
		return g.matching(pick(g.Rand, re.Sub))
	case syntax.OpQuest:
		times = g.IntN(2)
	case syntax.OpStar, syntax.OpPlus:
		times = 1 + g.IntN(3)
	case syntax.OpRepeat:
		times = max(re.Min, min(re.Max, 2))
	}
	var b strings.Builder
	for range times {
		for _, sub := range re.Sub {
			b.WriteString(g.matching(sub))
		}
	}
	return b.String()
}

// charFrom picks a character from the ranges, preferring a letter or a digit.
func (g *sampler) charFrom(ranges []rune) string {
	var plain []rune
	for i := 0; i < len(ranges); i += 2 {
		for _, r := range "abfzAFZ0159" {
			if ranges[i] <= r && r <= ranges[i+1] {
				plain = append(plain, r)
			}
		}
	}
	if plain == nil {
		return string(ranges[:min(1, len(ranges))])
	}
	return string(pick(g.Rand, plain))
}
