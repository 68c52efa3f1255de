package naming

import (
	"strings"
	"testing"
)

func TestWordsAreCapitalizedAsInGo(t *testing.T) {
	for text, want := range map[string]string{
		"tag_id": "TagID", "tag-ids": "TagIDs", "tagIDs": "TagIDs", "getHTTPUrls": "GetHTTPURLs", "XMLHttpRequest": "XMLHTTPRequest",
		"oauth2_token": "OAuth2Token", "sha256": "SHA256", "ipv6": "IPv6", "OK": "OK", "@odata.nextLink": "ODataNextLink",
		"MAX_FLOW_RATE": "MaxFlowRate", "PIPoint": "PIPoint", "v1.5": "V1_5", "v15": "V15",
		"-1": "Minus1", "+1": "Plus1", "2xx": "X2xx", "größe": "Größe", "e\u0301tat": "État", "状態": "X状態", "हिंदी": "Xहद",
		"a\u202eb\x00c": "ABC", strings.Repeat("a", 1000): "A" + strings.Repeat("a", maxName-1),
	} {
		if got := exported(join("", words(text, false))); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestPunctuationBecomesWordsButSeparatorsDoNot(t *testing.T) {
	for text, want := range map[string]string{
		"@id": "AtID", "_id": "UnderscoreID", "<=": "LessEqual", "c++": "CPlusPlus", " ": "Space", "🔥": "U1F525",
		"flow-rate": "FlowRate", "get /tags": "GetTags", "get /tags/": "GetTagsSlash",
	} {
		if got := join("", words(text, true)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestJoinedNamesDoNotStutter(t *testing.T) {
	for _, c := range [][3]string{{"Tag", "tag type", "TagType"}, {"Tag", "tag", "TagTag"}, {"Tag", "tag 1", "TagTag1"}, {"LabTag", "lab_tag_id", "LabTagID"}} {
		if got := join(c[0], words(c[1], false)); got != c[2] {
			t.Errorf("%s and %q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAFileWordIsShortLowerCaseASCIIWithHyphens(t *testing.T) {
	for text, want := range map[string]string{
		"TagValues": "tag-values", "tag_test": "tag-test", "agent_windows.amd64": "agent-windows-amd64", "../up": "up",
		"ODataError": "odata-error", "Événement": "evenement", "状態": "", strings.Repeat("long ", 100): strings.Repeat("long-", 11) + "long",
	} {
		if got := FileWord(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestADirectoryNameGivesAnImportablePackage(t *testing.T) {
	for dir, want := range map[string]string{"abb-km": "abbkm", "2fa": "api2fa", "type": "apitype", "main": "apimain", "km_test": "kmtest", "状態": ""} {
		if got := Package(dir); got != want {
			t.Errorf("%q: got %q, want %q", dir, got, want)
		}
	}
}
