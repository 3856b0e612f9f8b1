package learn_test

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"osr/router/learn"
)

const versionOffset = len("osr-learned\n")

func encode(t testing.TB, value encoding.BinaryMarshaler) []byte {
	t.Helper()
	data, err := value.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func busyWorld() *world {
	w := newWorld(1, newModel("big", 0.8, 0.7, 1), newModel("small", 0.7, 0.7, 0.2))
	w.serve(200)
	return w
}

func TestRestoredStateCarriesOnAlike(t *testing.T) {
	original, restored := busyWorld(), busyWorld()
	restored.state = learn.NewState()
	if err := restored.state.UnmarshalBinary(encode(t, original.state)); err != nil {
		t.Fatal(err)
	}
	original.serve(200)
	restored.serve(200)
	f := prompt(original.random, 0)
	if !reflect.DeepEqual(original.rank(f), restored.rank(f)) || !bytes.Equal(encode(t, original.state), encode(t, restored.state)) {
		t.Error("the restored state went its own way")
	}
}

func TestBadStateIsRefusedAndChangesNothing(t *testing.T) {
	s := busyWorld().state
	good := encode(t, s)
	with := func(i int, b byte) []byte { return slices.Replace(slices.Clone(good), i, i+1, b) }
	for name, tt := range map[string]struct {
		data []byte
		want string
	}{
		"empty":         {nil, "not osr's learned state"},
		"another file":  {[]byte(`{"entries":[]}`), "not osr's learned state"},
		"newer version": {with(versionOffset, good[versionOffset]+1), "upgrade osr"},
		"cut short":     {good[:len(good)/2], "damaged"},
		"a flipped bit": {with(len(good)/2, good[len(good)/2]^1), "damaged"},
		"extra bytes":   {seal(good), "damaged"},
	} {
		if err := s.UnmarshalBinary(tt.data); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: got %v, want %q", name, err, tt.want)
		}
		if !bytes.Equal(encode(t, s), good) {
			t.Errorf("%s changed the state", name)
		}
	}
}

func TestFeaturesRoundTrip(t *testing.T) {
	for _, text := range []string{"", "hi", "证明", strings.Repeat("Prove it for 12 cases, x^2.\n", 500)} {
		f, restored := ask(text), new(learn.Features)
		data := encode(t, f)
		if err := restored.UnmarshalBinary(data); err != nil || !reflect.DeepEqual(f, restored) {
			t.Errorf("%.20q came back as %+v, %v", text, restored, err)
		}
		data[0]++
		if err := restored.UnmarshalBinary(data); err == nil || !strings.Contains(err.Error(), "upgrade osr") {
			t.Errorf("a newer version gave %v", err)
		}
	}
}

// seal appends a checksum, so that the decoder reads on.
func seal(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.ChecksumIEEE(body))
}

// wantSound checks that s predicts numbers in range, before and after it learns from f.
func wantSound(t *testing.T, s *learn.State, f *learn.Features) {
	t.Helper()
	for range 2 {
		p := predict(s, f, big)
		if sum := p.Uncertainty + p.OutputTokens + p.Seconds + p.Evidence; !(p.Quality >= 0 && p.Quality <= 1 && sum >= 0) || math.IsInf(sum, 0) {
			t.Fatalf("predicted %+v", p)
		}
		s.Learn(learn.Outcome{Features: f, Prior: big, Time: epoch, Graded: true, Observed: true, OutputTokens: 9, Latency: time.Second})
	}
}

func TestOddOutcomesLeaveAStateThatLoads(t *testing.T) {
	s, f := learn.NewState(), ask("")
	for _, x := range []float64{math.NaN(), math.Inf(1), -3, 0, 1, 7} {
		for _, n := range []int{-1, 0, math.MaxInt} {
			s.Learn(learn.Outcome{Graded: true}, learn.Outcome{
				Features: f, Prior: learn.Prior{Entry: big.Entry, Quality: x, Latency: time.Duration(n)},
				Graded: true, Score: x, Observed: true, OutputTokens: n, Latency: time.Duration(n),
			})
		}
	}
	if err := s.UnmarshalBinary(encode(t, s)); err != nil {
		t.Fatal(err)
	}
	wantSound(t, s, f)
}

func FuzzState(f *testing.F) {
	hi := ask("hi")
	call := learn.Outcome{Features: hi, Prior: big, Graded: true, Observed: true, OutputTokens: 5, Latency: time.Second}
	for _, outcomes := range []int{0, 3} {
		data := encode(f, repeat(learn.NewState(), outcomes, call))
		f.Add(data[:len(data)-crc32.Size])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if s := learn.NewState(); s.UnmarshalBinary(seal(body)) == nil {
			wantSound(t, s, hi)
		}
	})
}

func FuzzFeatures(f *testing.F) {
	f.Add(encode(f, ask("")))
	f.Add(encode(f, ask("What is 7 times 19?")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if features := new(learn.Features); features.UnmarshalBinary(data) == nil {
			wantSound(t, learn.NewState(), features)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add("Be brief.", "Prove it:\nA. $x^2$\n(b) 3.5", "\xc3", true)
	f.Add("", strings.Repeat("é", 1100), "Error: 证明", false)
	f.Fuzz(func(t *testing.T, system, user, result string, hasTools bool) {
		messages := []learn.Message{{Role: "system", Text: system}, {Role: "user", Text: user}, {Role: "tool", Text: result}}
		for n := range len(messages) + 1 {
			if err := new(learn.Features).UnmarshalBinary(encode(t, learn.Read(messages[:n], hasTools))); err != nil {
				t.Fatal(err)
			}
		}
	})
}
