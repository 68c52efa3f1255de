package jobs

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// keepTidy deletes the batches that every output has sent, and those of attempts that
// failed. It needs no lock: nothing takes up such a batch again.
func (n *Node) keepTidy(ctx context.Context) {
	for ctx.Err() == nil {
		more, err := n.tidy(ctx)
		if err != nil && ctx.Err() == nil {
			n.log.Error("the store failed to delete old batches; trying again later", "error", err)
		}
		if more && err == nil {
			continue
		}
		select {
		case <-n.untidy:
			sleep(ctx, n.poll())
		case <-time.After(n.lease):
		case <-ctx.Done():
		}
	}
}

func (n *Node) tidySoon() {
	select {
	case n.untidy <- struct{}{}:
	default:
	}
}

// tidy deletes a few batches with each statement, since SQLite does nothing else meanwhile.
func (n *Node) tidy(ctx context.Context) (more bool, err error) {
	const atOnce, inOneStatement = 5000, 16
	var ids []any
	err = n.store.view(ctx, func(t *tx) error {
		for r := range t.rows(`SELECT id FROM sturdy_batch b
			WHERE NOT EXISTS (SELECT 1 FROM sturdy_delivery WHERE batch = b.id) AND token NOT IN (SELECT token FROM sturdy_task) LIMIT $1`, atOnce) {
			var id string
			r.into(&id)
			ids = append(ids, id)
		}
		return nil
	})
	for some := range slices.Chunk(ids, inOneStatement) {
		if err == nil {
			_, err = n.store.exec(ctx, `DELETE FROM sturdy_batch WHERE id IN (`+placeholders(len(some))+`)`, some...)
		}
	}
	return len(ids) == atOnce, err
}

// placeholders returns "$1, $2, ..." up to n.
func placeholders(n int) string {
	list := make([]string, n)
	for i := range list {
		list[i] = "$" + strconv.Itoa(i+1)
	}
	return strings.Join(list, ", ")
}
