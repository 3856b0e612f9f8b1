package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/corpus/document"
	"osr/internal/provider"
	"osr/internal/wire"
)

// An Outside is a search that another party runs, such as a web API or an MCP tool.
type Outside interface {
	// Search fails with a *provider.Failure.
	Search(ctx context.Context, q corpus.Query) ([]corpus.Hit, error)
}

// An API is an outside search over HTTP.
type API struct {
	configs.SearchAPI
	// A bare transport follows no redirect, which could lead past a rule.
	Transport http.RoundTripper
	MaxBody   int64
}

// Search calls the API once. No error repeats its address or its words, which may hold the key or the query.
func (a *API) Search(ctx context.Context, q corpus.Query) ([]corpus.Hit, error) {
	bounded, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	request, err := a.request(bounded, &q)
	if err != nil {
		return nil, err
	}
	var body []byte
	response, err := a.Transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, a.MaxBody))
	}
	switch {
	case ctx.Err() != nil:
		return nil, &provider.Failure{Cause: provider.Abandoned, Detail: "the client hung up", Billable: true}
	case errors.Is(err, context.DeadlineExceeded):
		return nil, &provider.Failure{Cause: provider.TimedOut, Detail: fmt.Sprintf("no answer within %s", a.Timeout), Billable: true}
	case err != nil:
		return nil, &provider.Failure{Cause: provider.Broken, Detail: "the connection failed", Billable: response != nil, Err: err}
	case response.StatusCode/100 != 2:
		return nil, refusal(response)
	}
	results := gjson.GetBytes(body, a.Results)
	// Some APIs leave the list out when it is empty.
	if !gjson.ValidBytes(body) || results.Type != gjson.Null && !results.IsArray() {
		return nil, &provider.Failure{Cause: provider.Garbled, Detail: "the answer is not JSON with a list at " + a.Results, Billable: true}
	}
	return a.hits(results.Array(), &q), nil
}

func (a *API) request(ctx context.Context, q *corpus.Query) (*http.Request, error) {
	key := strings.TrimSpace(os.Getenv(a.APIKeyEnv))
	if a.APIKeyEnv != "" && key == "" {
		return nil, &provider.Failure{Cause: provider.Account, Detail: "the variable that holds its key is not set"}
	}
	address := fill(a.URL, q, key, func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") })
	body := fill(a.Body, q, key, inJSON)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, strings.NewReader(body))
	if err != nil {
		return nil, &provider.Failure{Cause: provider.Account, Detail: "its url is not an address"}
	}
	request.Header.Set("Accept", "application/json")
	if body != "" {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range a.Headers {
		request.Header.Set(name, strings.ReplaceAll(value, "{key}", key))
	}
	return request, nil
}

// fill fills in a template in one pass, so that a query which holds "{key}" stays as it is.
func fill(template string, q *corpus.Query, key string, escape func(string) string) string {
	return strings.NewReplacer("{query}", escape(q.Text), "{top}", strconv.Itoa(q.Top),
		"{since}", string(q.Since), "{until}", string(q.Until), "{key}", escape(key)).Replace(template)
}

func inJSON(s string) string {
	quoted := wire.AppendString(nil, s)
	return string(quoted[1 : len(quoted)-1])
}

func refusal(response *http.Response) *provider.Failure {
	f := &provider.Failure{Cause: provider.Unavailable, Detail: fmt.Sprintf("status %d", response.StatusCode), RetryAfter: provider.RetryAfter(response.Header)}
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests:
		f.Cause = provider.Throttled
	case status < http.StatusInternalServerError && status != http.StatusRequestTimeout:
		f.Cause, f.Detail = provider.Account, f.Detail+": check its key, credit and url"
	}
	return f
}

// hits keeps the API's order. Under a filter by date, a hit whose date is unknown is left out.
func (a *API) hits(results []gjson.Result, q *corpus.Query) []corpus.Hit {
	const previewSize = 160
	hits, seen := []corpus.Hit{}, map[string]bool{"": true}
	for _, result := range results {
		hit := corpus.Hit{Path: result.Get(a.Path).String(), Score: 1 / float64(len(hits)+1), Date: document.FindDay(result.Get(a.Date).String())}
		if seen[hit.Path] || len(hits) == q.Top || !q.Admits(hit.Path, hit.Date) {
			continue
		}
		text := result.Get(a.Text).String()
		hit.Excerpt = corpus.Excerpt{Line: 1, Title: result.Get(a.Title).String(), Text: text, Preview: document.Clip(text, previewSize)}
		hits, seen[hit.Path] = append(hits, hit), true
	}
	return hits
}
