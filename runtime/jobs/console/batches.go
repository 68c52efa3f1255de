package console

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/sturdy/sturdy/runtime/jobs"
)

const batchesOnPage = 10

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
	At                           *moment
	// Discard leads to the question, and changes nothing.
	Discard string
}

func rowOf(b jobs.FailedBatch, c clock) batchRow {
	return batchRow{ID: b.ID, Input: b.Input, Records: records(int64(b.Records)), Attempts: count(b.Attempts, "attempt", "attempts"), Error: errorText(b.Error), At: c.at(b.FailedAt)}
}

// failedBatches returns nil if there are none.
func (v *visit) failedBatches(out jobs.OutputStatus, c clock) (*batchList, error) {
	total := int(out.Failed.Batches)
	if total == 0 {
		return nil, nil
	}
	var offset int
	if v.place.output == out.Name {
		// The page that was asked for may have been emptied since.
		offset = min(v.place.offset, total-1) / batchesOnPage * batchesOnPage
	}
	found, err := v.node.FailedBatches(v.r.Context(), out.Name, offset, batchesOnPage)
	list := &batchList{
		Of: subjectOf(outputKind, out.Name), Action: place{outputsPage, out.Name, offset}.link(), Anchor: "batches-" + out.Name,
		Total: batches(out.Failed.Batches), Range: fmt.Sprintf("%s to %s of %s, oldest first", grouped(offset+1), grouped(offset+len(found)), grouped(total)),
	}
	for _, b := range found {
		row := rowOf(b, c)
		row.Discard = place{discardPage, out.Name, offset}.link("batch", b.ID)
		list.Rows = append(list.Rows, row)
	}
	if offset > 0 {
		list.Older = place{outputsPage, out.Name, offset - batchesOnPage}.link() + "#" + list.Anchor
	}
	if offset+batchesOnPage < total {
		list.Newer = place{outputsPage, out.Name, offset + batchesOnPage}.link() + "#" + list.Anchor
	}
	return list, err
}

// A question asks whether a batch is really to be discarded.
type question struct {
	Of           subject
	Output, Back string
	Batch        batchRow
}

func (v *visit) askToDiscard(id string) {
	batch, err := v.node.FailedBatch(v.r.Context(), v.place.output, id)
	switch {
	case errors.Is(err, jobs.ErrNotFound):
		v.refuse(http.StatusNotFound, "No such batch", batchGone)
	case err != nil:
		v.cannotRead(err)
	default:
		p := v.newPage("Discard a batch")
		p.Question = &question{
			Of: subjectOf(outputKind, v.place.output), Output: v.place.output,
			Back: place{outputsPage, v.place.output, v.place.offset}.link(), Batch: rowOf(batch, v.ownClock()),
		}
		render(v.w, http.StatusOK, "page", p)
	}
}

const batchGone = "That batch is no longer among those that were given up. Someone may have sent it again or discarded it."
