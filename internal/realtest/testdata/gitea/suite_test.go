package api

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/sturdy/sturdy/internal/realtest/must"
	"github.com/sturdy/sturdy/runtime/source"
)

const owner = "plant"

// newRepository creates a private repository, and returns the client.
func newRepository(t *testing.T, name string) *Client {
	gitea := must.Have(New(source.Config{BaseURL: os.Getenv("SUITE_URL")}, WithBasicAuth(owner, os.Getenv("SUITE_PASSWORD"))))
	t.Cleanup(func() { gitea.Close() })
	repo := must.Have(gitea.CreateCurrentUserRepo(t.Context(), &CreateCurrentUserRepoParams{
		Body: &CreateRepoOption{Name: name, Private: new(true), AutoInit: new(true)},
	}))
	if *repo.FullName != owner+"/"+name || !*repo.Private {
		t.Fatalf("got the repository %s, private: %t", *repo.FullName, *repo.Private)
	}
	return gitea
}

func TestIssuesAreFiledAndReadWholeAcrossPages(t *testing.T) {
	gitea, ctx := newRepository(t, "kiln"), t.Context()
	var filed []string
	for i := range 25 {
		filed = append(filed, fmt.Sprintf("Sensor %02d reads \"NaN\" at 900 °C", i))
		must.Have(gitea.IssueCreateIssue(ctx, &IssueCreateIssueParams{Owner: owner, Repo: "kiln",
			Body: &CreateIssueOption{Title: filed[i]}}))
	}
	list := &IssueListIssuesParams{Owner: owner, Repo: "kiln"}
	if page := must.Have(gitea.IssueListIssues(ctx, list)); len(page) != 10 {
		t.Fatalf("one page has %d issues, want 10", len(page))
	}
	for way, issues := range map[string][]Issue{
		"in pages of the default size": must.Collect(gitea.IssueListIssuesAll(ctx, list)),
		"in pages shorter than asked":  must.Collect(gitea.IssueSearchIssuesAll(ctx, &IssueSearchIssuesParams{Limit: new(int64(100))})),
	} {
		var titles []string
		for _, issue := range issues {
			titles = append(titles, *issue.Title)
		}
		if slices.Sort(titles); !slices.Equal(titles, filed) {
			t.Errorf("%s: got %q", way, titles)
		}
	}
}

func TestAFileIsCommittedAndDownloaded(t *testing.T) {
	gitea, path, content := newRepository(t, "recipes"), "line 2/mix #1.bin", []byte{0, 0xff, '\r', '\n', 0x80}
	must.Have(gitea.RepoCreateFile(t.Context(), &RepoCreateFileParams{
		Owner: owner, Repo: "recipes", Filepath: path, Body: CreateFileOptions{ContentBase64: base64.StdEncoding.EncodeToString(content)},
	}))
	download := must.Have(gitea.RepoGetRawFile(t.Context(), &RepoGetRawFileParams{Owner: owner, Repo: "recipes", Filepath: path}))
	defer download.Close()
	if got := must.Have(io.ReadAll(download)); !bytes.Equal(got, content) {
		t.Errorf("got %x, want %x", got, content)
	}
}

// The spec declares no body for a 404, so the caller names its type.
func TestAMissingIssueIsATyped404(t *testing.T) {
	_, err := newRepository(t, "mill").IssueGetIssue(t.Context(), &IssueGetIssueParams{Owner: owner, Repo: "mill", Index: 7})
	failure, ok := errors.AsType[*source.Error](err)
	if !ok || failure.StatusCode != http.StatusNotFound || failure.Attempts != 1 || failure.Operation != "IssueGetIssue" {
		t.Fatalf("got %v", err)
	}
	if body, _ := source.ErrorBody[APIError](err); body.Message == nil || body.URL == nil {
		t.Errorf("got the body %+v from %s", body, failure.Body)
	}
}
