//go:build e2e

package e2e

import (
	"bytes"
	"net"
	"net/http"
	"os/exec"
	"testing"
	"time"
)

// A server is a process that a test started, and that ends with the test.
type server struct {
	url    string
	cmd    *exec.Cmd
	exited chan struct{}
}

// startServer runs cmd and waits until it answers 200 at readyPath on address.
// What the process printed is shown if the test fails.
func startServer(t *testing.T, cmd *exec.Cmd, address, readyPath string) *server {
	t.Helper()
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s := &server{url: "http://" + address, cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The test kills it, so its status says nothing.
		close(s.exited)
	}()
	t.Cleanup(func() {
		s.kill()
		if t.Failed() {
			t.Logf("%s printed, at the end:\n%s", cmd.Path, output.Bytes()[max(0, output.Len()-3000):])
		}
	})

	deadline := time.After(2 * time.Minute)
	for !answers(s.url + readyPath) {
		select {
		case <-s.exited:
			t.Fatalf("%s ended before it was ready: %s", cmd.Path, cmd.ProcessState)
		case <-deadline:
			t.Fatalf("%s never answered at %s", cmd.Path, readyPath)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return s
}

// kill sends SIGKILL and waits for the process to end.
func (s *server) kill() {
	_ = s.cmd.Process.Kill() // It may have ended already.
	<-s.exited
}

func answers(url string) bool {
	client := http.Client{Timeout: 5 * time.Second}
	resp, err := client.Get(url)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
