package server_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
	"osr/internal/server"
)

func TestWithoutAKeyItListensOnLoopbackOnly(t *testing.T) {
	g, _, _ := startHealthy(t, `listen: "0.0.0.0:0"`)
	listener, err := server.New(g.Engine, g.Ledger, slog.New(slog.DiscardHandler)).Listen(t.Context())
	if err == nil {
		t.Fatal("it listens on every address", listener.Close())
	}
	if !strings.Contains(err.Error(), "osr keys create") {
		t.Errorf("the error gives no fix: %v", err)
	}
}

func TestTLSAndAStreamThatOutlastsTheShutdown(t *testing.T) {
	// httptest has a certificate for 127.0.0.1, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	gt.Must(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	gt.Must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	release := make(chan struct{})
	slow := gt.Then(gt.Streams(gt.Text("one ")), func(http.ResponseWriter, *http.Request) { <-release },
		gt.Streams(gt.Text("two"), gt.Chunk("{}", "stop"), "[DONE]"))
	g, _, _ := start(t, "listen: 127.0.0.1:0\ntls: {cert_file: "+gt.Quote(file)+", key_file: "+gt.Quote(file)+"}", slow, slow)
	front := server.New(g.Engine, g.Ledger, slog.New(slog.DiscardHandler))
	listener, err := front.Listen(t.Context())
	gt.Must(t, err)
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	ended := make(chan error)
	go func() { ended <- front.Serve(ctx, listener) }()

	address := "https://" + listener.Addr().String()
	response, err := lender.Client().Post(address+"/v1/chat/completions", "application/json", strings.NewReader(gt.Prompt("auto", "Hi", streamed)))
	gt.Must(t, err)
	defer response.Body.Close()
	shutDown()
	gt.Eventually(t, "it takes no new request", func() bool {
		probe, err := lender.Client().Get(address + "/healthz")
		return err != nil || probe.Body.Close() != nil
	})
	close(release)
	body, err := io.ReadAll(response.Body)
	gt.Must(t, errors.Join(err, <-ended))
	same(t, "text", gt.Reply{Body: string(body)}.Text(), "one two")
}

func TestAProvidersKeyIsRenewedInItsFile(t *testing.T) {
	provider := gt.NewProvider(t, gt.Answers("ok"))
	g := gt.Start(t, `
providers: [{id: p, base_url: "$1/v1", api_key_file: token}]
catalogue: [{id: m, kind: model}]`, provider)
	wantError(t, g.Chat(gt.Prompt("m", "Hi")), http.StatusServiceUnavailable, "no_entry_available")
	for _, token := range []string{"first", "second"} {
		gt.Must(t, os.WriteFile(filepath.Join(filepath.Dir(g.File), "token"), []byte(token+"\n"), 0o600))
		wantEntry(t, g.Chat(gt.Prompt("m", "Hi")), "m")
		same(t, "key", last(provider).Header.Get("Authorization"), "Bearer "+token)
	}
}
