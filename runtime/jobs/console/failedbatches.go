package console

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/sturdy/sturdy/runtime/jobs"
)

const batchesPerPage = 10

// A batchList is one page of the batches that an output gave up.
type batchList struct {
	Of                   subject
	Action               string
	Rows                 []batchRow
	Total, Range         string
	Older, Newer, Anchor string
}

type batchRow struct {
	ID, Input, Records, Attempts string
	Error                        errorText
	At                           *displayTime
	// Discard links to the page that asks for confirmation.
	Discard string
}

func rowOf(b jobs.FailedBatch, times timeFormatter) batchRow {
	return batchRow{ID: b.ID, Input: b.Input, Records: records(int64(b.Records)),
		Attempts: plural(b.Attempts, "attempt", "attempts"), Error: errorText(b.Error), At: times.format(b.FailedAt)}
}

// failedBatches returns the requested page of batches, or nil if the output has given up none.
func (req *request) failedBatches(out jobs.OutputStatus, times timeFormatter) (*batchList, error) {
	total := int(out.Failed.Batches)
	if total == 0 {
		return nil, nil
	}
	var offset int
	if req.location.output == out.Name {
		offset = pageStart(req.location.offset, total, batchesPerPage)
	}
	found, err := req.node.FailedBatches(req.r.Context(), out.Name, offset, batchesPerPage)
	list := &batchList{
		Of: subjectOf(outputKind, out.Name), Action: pageLocation{page: outputsPage, output: out.Name, offset: offset}.link(), Anchor: "batches-" + out.Name,
		Total: batches(out.Failed.Batches),
		Range: fmt.Sprintf("%s to %s of %s, oldest first", withCommas(offset+1), withCommas(offset+len(found)), withCommas(total)),
	}
	for _, b := range found {
		row := rowOf(b, times)
		row.Discard = pageLocation{page: discardPage, output: out.Name, offset: offset}.link("batch", b.ID)
		list.Rows = append(list.Rows, row)
	}
	if offset > 0 {
		list.Older = pageLocation{page: outputsPage, output: out.Name, offset: offset - batchesPerPage}.link() + "#" + list.Anchor
	}
	if offset+batchesPerPage < total {
		list.Newer = pageLocation{page: outputsPage, output: out.Name, offset: offset + batchesPerPage}.link() + "#" + list.Anchor
	}
	return list, err
}

// A discardPrompt asks the operator to confirm that a batch is to be discarded.
type discardPrompt struct {
	Of           subject
	Output, Back string
	Batch        batchRow
}

func (req *request) confirmDiscard(id string) {
	batch, err := req.node.FailedBatch(req.r.Context(), req.location.output, id)
	switch {
	case errors.Is(err, jobs.ErrNotFound):
		req.showError(http.StatusNotFound, "No such batch", batchGone)
	case err != nil:
		req.storeUnreadable(err)
	default:
		p := req.newPage("Discard a batch")
		p.DiscardPrompt = &discardPrompt{
			Of: subjectOf(outputKind, req.location.output), Output: req.location.output,
			Back:  pageLocation{page: outputsPage, output: req.location.output, offset: req.location.offset}.link(),
			Batch: rowOf(batch, req.nodeTimeFormatter()),
		}
		render(req.w, http.StatusOK, "page", p)
	}
}

const batchGone = "That batch is no longer among those that were given up. Someone may have sent it again or discarded it."
