package emit

import (
	"go/format"
	"testing"
)

func TestImportsAreOneBlockWithTheStandardLibraryFirst(t *testing.T) {
	for imports, want := range map[string]string{
		"":                             "",
		"import \"time\"\n\n":          "import (\n\t\"time\"\n)\n\n",
		"import b \"a.example/b\"\n\n": "import (\n\tb \"a.example/b\"\n)\n\n",
		"import (\n\t\"context\"\n\tb \"d.example/b\"\n\t\"net/netip\"\n)\n\n": "import (\n\t\"context\"\n\t\"net/netip\"\n\n" +
			"\tb \"d.example/b\"\n)\n\n",
	} {
		const before, after = "// import \"fmt\"\npackage api\n\n", "var v = f()\n"
		got := groupImports([]byte(before + imports + after))
		if formatted, err := format.Source(got); string(got) != before+want+after || string(formatted) != string(got) {
			t.Errorf("%q gave %q, which gofmt makes %q, %v; want %q", imports, got, formatted, err, want)
		}
	}
}
