package config

import "testing"

func TestAddClientKeepsTheOtherClientsAndTheirComments(t *testing.T) {
	const added = "spec: b\nout: b\n\n# Hints.\noperations:\n  # ping: {}\n"
	const inList = "\n  - spec: b\n    out: b\n\n    # Hints.\n    operations:\n      # ping: {}"
	for before, want := range map[string]string{
		"# Top.\nspec: a # mine\n\nnames:\n  A: B\n# Last.\n": "# Top.\nclients:\n  - spec: a # mine\n\n    names:\n      A: B\n    # Last.\n" + inList + "\n",
		"---\nspec: a\n...\n":           "---\nclients:\n  - spec: a\n" + inList + "\n...\n",
		"clients:\n  - {spec: a}":       "clients:\n  - {spec: a}\n" + inList,
		"clients: [{spec: a}] # mine\n": "clients: [{spec: a}, {\"out\": \"b\", \"spec\": \"b\"}] # mine\n",
		`{"spec": "a"}`:                 `{"clients": [{"spec": "a"}, {"out": "b", "spec": "b"}]}`,
	} {
		f, err := NewFile(FileName, []byte(before))
		if err == nil {
			_, err = f.AddClient(added)
		}
		if err != nil || f.text != want {
			t.Errorf("%q: got %v\n%s\nwant\n%s", before, err, f.text, want)
		}
	}
}

func TestAClientCanBeAddedAndEditedInEveryLayout(t *testing.T) {
	for _, layout := range layouts {
		f, err := NewFile(FileName, []byte(layout[1]))
		if err != nil {
			t.Fatal(err)
		}
		_, err = f.AddClient("spec: z\nout: z\n")
		for client := range 2 {
			for _, err := range []error{err, f.Enable(client, "allow-remote-refs"), f.AppendItems(client, []string{"exclude", "paths"}, twoEntries)} {
				if err != nil {
					t.Errorf("%q: %v", layout[1], err)
				}
			}
		}
	}
}

func TestAppendItemsTurnsASingleValueIntoAList(t *testing.T) {
	f, err := NewFile(FileName, []byte("exclude:\n  paths: /a/{id} # mine\n"))
	if err == nil {
		err = f.AppendItems(0, []string{"exclude", "paths"}, []Entry{{Value: "/b"}})
	}
	if want := "exclude:\n  paths: [\"/a/{id}\", \"/b\"] # mine\n"; err != nil || f.text != want {
		t.Errorf("got %v, %q, want %q", err, f.text, want)
	}
}
