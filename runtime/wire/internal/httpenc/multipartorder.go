package httpenc

import (
	"cmp"
	"mime"
	"slices"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// partRank orders the parts of a multipart body. Lower ranks come first.
type partRank int

const (
	rankRoot         partRank = iota // it has the type that multipart/related names for its root
	rankRootFile                     // the same, for a file
	rankDocument                     // JSON or XML, in a body whose first part is its root
	rankDocumentFile                 // the same, for a file
	rankValue
	rankBytes // base64, which is usually the content of a file
	rankFile
)

// sortParts puts values before files, because a server that streams an upload needs the metadata
// first. Fields of equal rank keep their order, and so do the items of a list.
func (w *multipartWriter) sortParts(fields []jsonValue, m *schema.Model) {
	bodyType, parameters, _ := mime.ParseMediaType(w.body.mediaType) // a malformed type has no root
	hasRoot := bodyType == "multipart/related" || bodyType == "multipart/mixed"

	ranks := make(map[string]partRank, len(fields))
	root, rootRank := "", rankValue
	for _, field := range fields {
		declared := m.FieldType(field.name).Accepts()
		switch {
		case field.holdsFile():
			ranks[field.name] = rankFile
		case declared.Base64, declared.OnlyList() && declared.Item(0).Base64:
			ranks[field.name] = rankBytes
		default:
			ranks[field.name] = rankValue
		}
		if !hasRoot {
			continue
		}
		if rank := w.rankAsRoot(field, declared, mediatype.Base(parameters["type"])); rank < rootRank {
			root, rootRank = field.name, rank
		}
	}
	if rootRank < rankValue {
		ranks[root] = rootRank
	}
	slices.SortStableFunc(fields, func(a, b jsonValue) int { return cmp.Compare(ranks[a.name], ranks[b.name]) })
}

// rankAsRoot says how well a field would serve as the root, which in RFC 2387 is the first part.
func (w *multipartWriter) rankAsRoot(field jsonValue, declared *schema.Accepts, rootType string) partRank {
	e := w.body.form.fields[field.name]
	values, _ := e.values(field) // writeField reports the error
	if len(values) == 0 {
		return rankFile
	}
	mediaType, root, document := e.partType(values[0], declared), rankRoot, rankDocument
	if file, ok := w.files.find(values[0]); ok {
		mediaType, root, document = e.fileType(file), rankRootFile, rankDocumentFile
	}
	switch {
	case mediatype.Base(mediaType) == rootType:
		return root
	case mediatype.IsJSON(mediaType), mediatype.IsXML(mediaType):
		return document
	}
	return rankFile
}
