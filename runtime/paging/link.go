package paging

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

func (w *Walker) followLink(a Answer, items int) error {
	link, err := w.nextLink(a)
	if err != nil {
		return err
	}
	if link == "" {
		if err := w.checkCount(a, items); err != nil {
			return err
		}
		return w.finish()
	}
	if link, err = a.Resolve(link); err != nil {
		return err
	}
	from := w.state.Link
	if from == "" {
		from, _ = a.Resolve("") // the page's own address, which was good enough to ask
	}
	if err := w.visit(from, link); err != nil {
		return err
	}
	w.state.Link = link
	return nil
}

// checkCount refuses the only page of an OData collection if the service has cut it
// short without a link. Over several pages a count drifts as entries come and go.
func (w *Walker) checkCount(a Answer, items int) error {
	if w.rule.Style != OData || w.state.Link != "" {
		return nil
	}
	path := []string{"@odata.count"}
	if len(w.rule.Items) > 1 {
		path = []string{w.rule.Items[0], "__count"}
	}
	count, _ := valueAt(a.Result, path).AsInt64() // 0 if there is none
	own, _ := a.Resolve("")
	if count <= int64(items) || strings.Contains(own, "top=") || strings.Contains(own, "skip=") {
		return nil
	}
	return fmt.Errorf("the service counts %d entries, and sent %d with no link to the rest; page it by offset on $skip", count, items)
}

func (w *Walker) nextLink(a Answer) (string, error) {
	if w.rule.Style == LinkHeader {
		return nextInHeader(strings.Join(a.Header.Values("Link"), ","))
	}
	value := valueAt(a.Result, w.rule.Next)
	if w.rule.Style == OData {
		// Version 3, version 4.01 and Azure spell the member in their own ways.
		for _, name := range []string{"odata.nextLink", "@nextLink", "nextLink"} {
			if value.IsZero() {
				value = valueAt(a.Result, []string{name})
			}
		}
	}
	if value.IsZero() {
		return "", nil
	}
	if value.Kind() != wire.KindString {
		return "", fmt.Errorf("%s is a JSON %s, and not the link to the next page", strings.Join(w.rule.Next, "."), value.Kind())
	}
	return value.AsString()
}

// nextInHeader returns the target of the first link whose rel has "next", by RFC 8288.
func nextInHeader(header string) (string, error) {
	for rest := header; ; {
		if rest = strings.TrimLeft(rest, ", \t"); rest == "" {
			return "", nil
		}
		target, after, closed := strings.Cut(rest, ">")
		if !closed || !strings.HasPrefix(target, "<") {
			return "", errors.New("the Link header cannot be read, so it is unknown whether there are more pages")
		}
		var relations []string
		for rest = strings.TrimLeft(after, " \t"); strings.HasPrefix(rest, ";"); rest = strings.TrimLeft(rest, " \t") {
			var name, value string
			if name, value, rest = cutLinkParam(rest[1:]); strings.EqualFold(name, "rel") && relations == nil {
				relations = strings.Fields(strings.ToLower(value))
			}
		}
		if slices.Contains(relations, "next") {
			return strings.TrimSpace(target[1:]), nil
		}
	}
}

// cutLinkParam reads name, name=token or name="quoted" from the start of s.
func cutLinkParam(s string) (name, value, rest string) {
	end := strings.IndexAny(s+",", "=;,")
	name, rest = strings.TrimSpace(s[:end]), s[end:]
	if !strings.HasPrefix(rest, "=") {
		return name, "", rest
	}
	rest = strings.TrimLeft(rest[1:], " \t")
	if !strings.HasPrefix(rest, `"`) {
		end = strings.IndexAny(rest+",", ";,")
		return name, strings.Trim(rest[:end], "' \t"), rest[end:]
	}
	for end = 1; end < len(rest); end++ {
		switch rest[end] {
		case '\\':
			end++
		case '"':
			return name, rest[1:end], rest[end+1:]
		}
	}
	return name, "", rest // never closed, which the caller then finds is no link
}
