package probe

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
	"github.com/sturdy/sturdy/runtime/wire"
)

// HTTP says that a GET changes nothing, but many servers break that rule, and on a plant a stray
// GET /valve/open is no small matter. The probe therefore goes by an operation's words too, and errs
// towards not calling it.

var (
	// actionWords suggest a change wherever they stand.
	actionWords = strings.Fields(`delete remove purge reset restart reboot shutdown poweroff logout logoff signout signoff cancel clear
		flush create update execute exec kill terminate enable disable toggle trigger activate deactivate revoke regenerate truncate
		abort pause resume approve acknowledge submit wipe erase destroy uninstall install reload rebuild reindex unlock unsubscribe`)
	// ambiguousWords are nouns and adjectives too, as in "stop words" and "open orders". They count only
	// as the first word of a name, or as a whole segment of a path.
	ambiguousWords = strings.Fields(`start stop open close set add send run write move lock drop ack login logon signin register subscribe
		generate refresh sync apply save import upload test command cmd do switch backup restore upgrade confirm verify call invoke`)
	// commandParams are parameters whose value chooses what a request does.
	commandParams = strings.Fields(`action cmd command op operation method do function`)
)

func wordsOf(text string) []string { return strings.Split(naming.FileWord(text), "-") }

// actionIn returns the word of a name or a value that suggests a change, or "".
func actionIn(text string, firstWordCounts bool) string {
	words := wordsOf(text)
	for i, word := range words {
		if i > 0 && slices.Contains(actionWords, words[i-1]+word) { // sign-out, shut-down
			return words[i-1] + word
		}
		if slices.Contains(actionWords, word) || i == 0 && (firstWordCounts || len(words) == 1) && slices.Contains(ambiguousWords, word) {
			return word
		}
	}
	return ""
}

// SuggestsChange returns the word for which a GET is not called, or "".
func SuggestsChange(op *model.Operation) string {
	template, query, _ := strings.Cut(op.Path, "?")
	segments := splitPath(placeholder.ReplaceAllString(template, ""))
	summary, _, _ := strings.Cut(strings.TrimSpace(op.Doc), " ")
	word := cmp.Or(actionIn(op.ID, true), actionIn(strings.TrimSuffix(summary, "s"), true), actionIn(query, false))
	if op.Params != nil {
		for _, f := range op.Params.Fields {
			if f.Required { // the client sends a constant without being asked
				word = cmp.Or(word, actionIn(f.Const, false))
			}
		}
	}
	for i, segment := range segments {
		segment = strings.TrimSuffix(segment, path.Ext(segment))
		// A GET of a single token usually makes one.
		if words := wordsOf(segment); i == len(segments)-1 && words[len(words)-1] == "token" {
			word = cmp.Or(word, "token")
		}
		// SAP names the rows of a view with parameters Set, as in Stock(Plant='1')/Set.
		if segment != "Set" || !strings.HasSuffix(template, ")/Set") {
			word = cmp.Or(word, actionIn(segment, false))
		}
	}
	return word
}

// mayChooseAction reports whether a value that the user has not given could make a GET do something.
func mayChooseAction(f *model.Field, v wire.Value) bool {
	return isCommand(f) || slices.Contains(f.Input.Examples, v.String()) && actionIn(v.String(), false) != ""
}

func isCommand(f *model.Field) bool {
	return slices.Contains(commandParams, strings.ToLower(f.WireName))
}
