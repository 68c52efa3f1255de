package store

// A Delivery says that a batch has yet to be sent to an output. It is either pending, or it has
// failed, which means that the output gave it up.
type Delivery struct {
	Batch, Input string
	Records      int
	// The remaining fields are set only in a failed delivery.
	FailedAt Time
	Attempts int
	Error    string
}

const selectDeliveries = `SELECT batch, input, records, failed, attempts, error FROM sturdy_delivery WHERE flow = $1 AND `

func (d *Delivery) fields() []any {
	return []any{&d.Batch, &d.Input, &d.Records, &d.FailedAt, &d.Attempts, &d.Error}
}

// Publish adds a delivery to an output for each batch that was staged under a token.
func (t *Tx) Publish(output, inputName, token string) (batches int64) {
	return t.exec(`INSERT INTO sturdy_delivery (batch, flow, input, records, published)
		SELECT id, $1, $2, records, $3 FROM sturdy_batch WHERE token = $4`, output, inputName, t.Now, token)
}

// NextDeliveries returns up to limit of an output's oldest pending deliveries that no task is sending.
func (t *Tx) NextDeliveries(output string, limit int) []Delivery {
	return queryAll(t, (*Delivery).fields, selectDeliveries+`failed = 0
		AND batch NOT IN (SELECT batch FROM sturdy_task WHERE flow = $1) ORDER BY published, batch LIMIT $2`, output, limit)
}

// PendingDelivery returns the delivery of a batch, unless it is over or the output gave it up.
func (t *Tx) PendingDelivery(output, batch string) (d Delivery, found bool) {
	found = t.queryRow(d.fields(), selectDeliveries+`failed = 0 AND batch = $2`, output, batch)
	return d, found
}

// FailedDelivery returns the delivery of a batch, if the output gave it up.
func (t *Tx) FailedDelivery(output, batch string) (d Delivery, found bool) {
	found = t.queryRow(d.fields(), selectDeliveries+`failed > 0 AND batch = $2`, output, ValidText(batch))
	return d, found
}

// FailedDeliveries returns a page of the deliveries that an output gave up, oldest first.
func (t *Tx) FailedDeliveries(output string, offset, limit int) []Delivery {
	return queryAll(t, (*Delivery).fields, selectDeliveries+`failed > 0 ORDER BY failed, published, batch LIMIT $2 OFFSET $3`,
		output, limit, offset)
}

// FailDelivery records that an output gave up a batch.
func (t *Tx) FailDelivery(output, batch string, attempts int, cause string) {
	t.exec(`UPDATE sturdy_delivery SET failed = $3, attempts = $4, error = $5 WHERE flow = $1 AND batch = $2`,
		output, batch, t.Now, attempts, cause)
}

// DeleteDelivery records that an output no longer needs a batch.
func (t *Tx) DeleteDelivery(output, batch string) {
	t.exec(`DELETE FROM sturdy_delivery WHERE flow = $1 AND batch = $2`, output, batch)
}

const resend = `UPDATE sturdy_delivery SET failed = 0, attempts = 0, error = '', published = $2 WHERE flow = $1 AND failed > 0`

// Resend makes a failed delivery the output's newest pending delivery.
func (t *Tx) Resend(output, batch string) (found bool) {
	return t.exec(resend+` AND batch = $3`, output, t.Now, ValidText(batch)) > 0
}

// ResendAll is [Tx.Resend] for all the failed deliveries of an output.
func (t *Tx) ResendAll(output string) (batches int64) { return t.exec(resend, output, t.Now) }

// An Amount is a number of batches and of the records in them.
type Amount struct{ Batches, Records int64 }

// Backlog adds up an output's deliveries, and says when the oldest pending one was published.
func (t *Tx) Backlog(output string) (pending, failed Amount, oldest Time) {
	const sum = `SELECT count(*), coalesce(sum(records), 0), coalesce(min(published), 0) FROM sturdy_delivery WHERE flow = $1 AND `
	t.queryRow([]any{&pending.Batches, &pending.Records, &oldest}, sum+`failed = 0`, output)
	t.queryRow([]any{&failed.Batches, &failed.Records, new(Time)}, sum+`failed > 0`, output)
	return pending, failed, oldest
}

// DeliveriesByOutput counts the deliveries of each output that has some.
func (t *Tx) DeliveriesByOutput() []FlowCount {
	return queryAll(t, (*FlowCount).fields, `SELECT flow, count(*) FROM sturdy_delivery GROUP BY flow`)
}
