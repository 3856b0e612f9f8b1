package search

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/peer/mcpclient"
	"osr/internal/provider"
	"osr/internal/wire"
)

// A Tool is an outside search that an MCP server offers.
type Tool struct {
	configs.SearchAPI
	Client *mcpclient.Client
}

// Search calls the tool once. An answer with no list of hits in it is one hit.
func (t *Tool) Search(ctx context.Context, q corpus.Query) ([]corpus.Hit, error) {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	result, err := t.Client.Call(ctx, t.Tool, []byte(fill(t.Body, &q, "", inJSON)))
	if err != nil {
		return nil, err
	}
	if result.IsError {
		// Its words may quote the query.
		return nil, &provider.Failure{Cause: provider.Unavailable, Detail: "its tool reported an error; check the entry's tool and arguments", Billable: true}
	}
	reader := API{SearchAPI: t.SearchAPI}
	for _, answer := range []string{string(result.Structured), result.Text} {
		if list := gjson.Get(answer, t.Results); list.IsArray() && gjson.Valid(answer) {
			return reader.hits(list.Array(), &q), nil
		}
	}
	if strings.TrimSpace(result.Text) == "" {
		return []corpus.Hit{}, nil
	}
	reader.Path, reader.Text = "path", "text"
	whole := wire.Object{"path": t.Server + "/" + t.Tool, "text": result.Text}.JSON()
	return reader.hits([]gjson.Result{gjson.ParseBytes(whole)}, &q), nil
}
