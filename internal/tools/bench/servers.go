package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// serve answers on an address until stop is called, and returns the base URL.
func serve(address string, handler http.HandlerFunc) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // A failure shows in the requests.
	return "http://" + listener.Addr().String() + "/v1", func() { _ = server.Close() }, nil
}

// slowly is a field that asks the mock provider for two seconds between chunks.
const slowly = `"user":"slowly",`

// startProvider runs a mock provider in this process. It answers at once, or streams 100 chunks 2 ms apart.
func startProvider(address string) (*target, error) {
	if err := checkLoopback("http://" + address); err != nil {
		return nil, fmt.Errorf("-provider: %w", err)
	}
	url, stop, err := serve(address, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A failure shows at the client.
		head := `{"id":"chatcmpl-` + rand.Text() + `","created":1,"model":"gpt-4o",`
		usage := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":100,"total_tokens":%d}}`, len(body)/4, len(body)/4+100)
		if !bytes.Contains(body, []byte(`"stream":true`)) && !bytes.Contains(body, []byte(`"stream": true`)) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `%s"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":"%s"},"finish_reason":"stop"}],%s`,
				head, strings.Repeat("word ", 100), usage)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		head = "data: " + head + `"object":"chat.completion.chunk","choices":[`
		gap := 2 * time.Millisecond
		if bytes.Contains(body, []byte(slowly)) {
			gap = 2 * time.Second
		}
		for i := 0; i < 100 && r.Context().Err() == nil; i++ {
			fmt.Fprint(w, head, `{"index":0,"delta":{"content":"word "},"finish_reason":null}]}`, "\n\n")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(gap)
		}
		fmt.Fprint(w, head, `{"index":0,"delta":{},"finish_reason":"stop"}]}`, "\n\n", head, "],", usage, "\n\ndata: [DONE]\n\n")
	})
	return &target{name: "provider", urls: []string{url}, stop: stop}, err
}

// serveFloor is the least that a proxy can do: read the body, post it on a kept-alive connection and relay the reply.
func serveFloor(ctx context.Context, provider string) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}
	url, stop, err := serve("127.0.0.1:0", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A failure shows at the client.
		response, err := client.Post(provider+"/chat/completions", "application/json", bytes.NewReader(body))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer response.Body.Close()
		w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
		for buffer, n := make([]byte, 4096), 0; err == nil; {
			n, err = response.Body.Read(buffer)
			_, _ = w.Write(buffer[:n])
			if response.ContentLength < 0 {
				_ = http.NewResponseController(w).Flush()
			}
		}
	})
	if err != nil {
		return err
	}
	defer stop()
	fmt.Printf("{\"base_url\": %q}\n", url)
	<-ctx.Done()
	return nil
}
