// This connector collects the issues of a Gitea repository.
package main

import (
	"context"

	api "github.com/sturdy/sturdy/.cache/realtest/issues"
	"github.com/sturdy/sturdy/runtime/connector"
	"github.com/sturdy/sturdy/runtime/jobs"
)

type settings struct {
	User, Repository string
	Password         connector.Secret
}

func main() {
	connector.Main("issues", func(c *connector.Connector, s settings) error {
		gitea, err := connector.Source(c, "gitea", api.New, api.WithBasicAuth(s.User, string(s.Password)))
		if err != nil {
			return err
		}
		c.Input(jobs.NumberInput("issues", "1s", func(ctx context.Context, last int64, emit jobs.Emit[api.Issue]) (int64, error) {
			newest := last
			// The newest issue comes first.
			for issue, err := range gitea.IssueListIssuesAll(ctx, &api.IssueListIssuesParams{Owner: s.User, Repo: s.Repository}) {
				if err != nil || *issue.Index <= last {
					return newest, err
				}
				if err := emit(issue); err != nil {
					return last, err
				}
				newest = max(newest, *issue.Index)
			}
			return newest, nil
		}))
		return nil
	})
}
