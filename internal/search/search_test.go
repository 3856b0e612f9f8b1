package search_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"osr/configs"
	"osr/internal/corpus"
	gt "osr/internal/gatewaytest"
	"osr/internal/provider"
	"osr/internal/search"
	"osr/internal/wire"
)

func apiAt(url string) *search.API {
	return &search.API{Transport: &http.Transport{}, MaxBody: 1 << 20, SearchAPI: configs.SearchAPI{
		URL: url, Body: `{"q":"{query}","n":{top},"from":"{since}"}`, Headers: map[string]string{"X-Key": "{key}"}, APIKeyEnv: "SEARCH_KEY",
		Timeout: time.Minute, Results: "results", Path: "url", Title: "title", Text: "content", Date: "date",
	}}
}

func TestAQueryStaysTextInATemplate(t *testing.T) {
	t.Setenv("SEARCH_KEY", "secret")
	web := gt.NewProvider(t, gt.Replies(http.StatusOK, `{"results":[
		{"url":"old","date":"3 May 2020"},{"url":"undated"},{"date":"2026-01-01"},{"url":"new","date":"May 3, 2026"},{"url":"new","date":"2026-01-01"}]}`))
	const text = `a "b",{key}\`

	hits, err := apiAt(web.URL).Search(t.Context(), corpus.Query{Text: text, Top: 5, Since: "2025-01-01"})

	if err != nil || len(hits) != 1 || hits[0].Path != "new" || hits[0].Date != "2026-05-03" {
		t.Errorf("hits = %+v, %v; want only the one that is known to be new", hits, err)
	}
	if call := web.Calls()[0]; call.Get("q").Str != text || call.Get("[n,from]").Raw != `[5,"2025-01-01"]` || call.Header.Get("X-Key") != "secret" {
		t.Errorf("the call = %+v", call)
	}
}

func TestFailuresOfAnAPI(t *testing.T) {
	t.Setenv("SEARCH_KEY", "secret")
	elsewhere := gt.NewProvider(t, gt.Replies(http.StatusOK, `{}`))
	for name, tt := range map[string]struct {
		handler  http.HandlerFunc
		cause    provider.Cause
		billable bool
	}{
		"a bad key":  {gt.Fails(http.StatusUnauthorized, "no"), provider.Account, false},
		"a redirect": {gt.Replies(http.StatusTemporaryRedirect, "", "Location", elsewhere.URL), provider.Account, false},
		"a page":     {gt.Replies(http.StatusOK, "<html>"), provider.Garbled, true},
		"no list":    {gt.Replies(http.StatusOK, `{"results":"none"}`), provider.Garbled, true},
		"a reset":    {gt.Resets, provider.Broken, false},
		"silence":    {gt.Hangs, provider.TimedOut, true},
	} {
		api := apiAt(gt.NewProvider(t, tt.handler).URL)
		if tt.cause == provider.TimedOut {
			api.Timeout = 50 * time.Millisecond
		}
		_, err := api.Search(t.Context(), corpus.Query{Text: "x", Top: 1})
		if failure := (*provider.Failure)(nil); !errors.As(err, &failure) || failure.Cause != tt.cause || failure.Billable != tt.billable {
			t.Errorf("%s: failure = %#v, want %s and billable %t", name, err, tt.cause, tt.billable)
		}
	}
	if len(elsewhere.Calls()) > 0 {
		t.Error("a redirect was followed")
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"query":"a","corpus":"docs","method":"fts","top":3,"since":"2024-01-01T00:00:00Z","osr":{"region":["eu"]},"on_prem":true}`)
	f.Add(`{"query":"latest","fresh":true,"method":"web","delivery":"auto","syntax":""}`)
	config := &configs.Config{Corpora: []configs.Corpus{{ID: "docs"}, {ID: "a/grep"}}, SearchAPIs: map[string]configs.SearchAPI{"web": {}}}
	f.Fuzz(func(t *testing.T, row string) {
		var request search.Request
		var scope *search.Scope
		_, err := request.Read([]byte(row), http.Header{})
		if err == nil {
			scope, err = request.Scope(config)
		}
		if refusal := (*wire.Error)(nil); err != nil && !errors.As(err, &refusal) {
			t.Errorf("%s fails with %v, which no client can be told", row, err)
		} else if err == nil && (scope.Corpus == nil && scope.Outside == nil || request.CorpusQuery().Top < 1) {
			t.Errorf("%s is accepted as %+v in %+v", row, request, scope)
		}
	})
}
