//go:build e2e

package e2e

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A server is a process that a test started, and that ends with the test.
type server struct {
	url    string
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output []byte
}

// startServer runs cmd and waits until it answers 200 at readyPath on address.
func startServer(t *testing.T, cmd *exec.Cmd, address, readyPath string) *server {
	t.Helper()
	s := launch(t, cmd, address)
	s.awaitReady(t, readyPath)
	return s
}

// launch runs cmd. What it printed is shown if the test fails.
func launch(t *testing.T, cmd *exec.Cmd, address string) *server {
	t.Helper()
	s := &server{url: "http://" + address, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = s, s
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Its status is in cmd.
		close(s.exited)
	}()
	t.Cleanup(func() {
		s.kill()
		if output := s.printed(); t.Failed() {
			t.Logf("%s printed, at the end:\n%s", cmd.Path, output[max(0, len(output)-1500):])
		}
	})
	return s
}

func (s *server) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output = append(s.output, text...)
	return len(text), nil
}

func (s *server) printed() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output)
}

func (s *server) awaitReady(t *testing.T, path string) {
	t.Helper()
	eventually(t, s.cmd.Path+" answers at "+path, func() bool {
		if s.ended() {
			t.Fatalf("%s ended before it was ready: %s", s.cmd.Path, s.cmd.ProcessState)
		}
		return answers(s.url + path)
	})
}

func (s *server) ended() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// signal sends a signal and waits for the process to end.
func (s *server) signal(signal os.Signal) {
	_ = s.cmd.Process.Signal(signal) // It may have ended already.
	<-s.exited
}

func (s *server) kill() { s.signal(os.Kill) }

// terminate has the process end in good order.
func (s *server) terminate(t *testing.T) {
	t.Helper()
	if s.signal(syscall.SIGTERM); !s.cmd.ProcessState.Success() {
		t.Fatalf("%s ended with %s", s.cmd.Path, s.cmd.ProcessState)
	}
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
