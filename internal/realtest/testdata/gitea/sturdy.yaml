spec: description.json
package: api
operations:
  issueListIssues: {paging: {style: link-header}}
  issueSearchIssues: {paging: {style: page, param: page, first: 1}}
