package store

// A Part is some records that have been collected, but are too few for a batch of their own.
type Part struct {
	// Batch is the ID that a batch gets if it ends with this part.
	Batch   string
	Records int
	Lines   []byte
}

// Held sums up the parts that an input holds back.
type Held struct {
	Parts, Records, Bytes int
	// Since is when the first was added.
	Since Time
}

// Held returns what an input holds back.
func (t *Tx) Held(flow string) (h Held) {
	t.queryRow([]any{&h.Parts, &h.Records, &h.Bytes, &h.Since}, `SELECT count(*), coalesce(sum(records), 0),
		coalesce(sum(length(lines)), 0), coalesce(min(added), 0) FROM sturdy_part WHERE flow = $1`, flow)
	return h
}

// Hold adds a part after those that are held.
func (t *Tx) Hold(flow string, held Held, p Part) {
	t.exec(`INSERT INTO sturdy_part (flow, number, batch, added, records, lines) VALUES ($1, $2, $3, $4, $5, $6)`,
		flow, held.Parts, p.Batch, t.Now, p.Records, p.Lines)
}

// TakeParts removes the parts that an input holds back, and returns them in order.
func (t *Tx) TakeParts(flow string) []Part {
	parts := queryAll(t, func(p *Part) []any { return []any{&p.Batch, &p.Records, &p.Lines} },
		`SELECT batch, records, lines FROM sturdy_part WHERE flow = $1 ORDER BY number`, flow)
	t.exec(`DELETE FROM sturdy_part WHERE flow = $1`, flow)
	return parts
}

// JoinParts stages the parts as one batch, and returns the token for [Tx.Publish].
func (t *Tx) JoinParts(parts []Part) (token string) {
	var batch Part
	for _, p := range parts {
		batch = Part{p.Batch, batch.Records + p.Records, append(batch.Lines, p.Lines...)}
	}
	token = NewID()
	t.exec(`INSERT INTO sturdy_batch (id, token, records, lines) VALUES ($1, $2, $3, $4)`, batch.Batch, token, batch.Records, batch.Lines)
	return token
}
