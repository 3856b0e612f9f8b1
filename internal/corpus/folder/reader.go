package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"osr/internal/corpus/document"
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 128 << 20

// The reasons why a file that exists cannot be read.
var (
	ErrBinary   = errors.New("it is not text")
	ErrTooLarge = fmt.Errorf("it is larger than %d MB", MaxSize>>20)
)

// A Reader reads the files that Files listed, one after another and fastest in that order.
type Reader struct {
	folder *Folder
	buffer []byte
	// dir is the folder of the last file, kept open: a path from the top costs two system calls a step.
	dir     *os.Root
	dirPath string
}

// Reader returns a reader, which the caller closes.
func (f *Folder) Reader() *Reader { return &Reader{folder: f} }

// Close lets go of what the reader holds open.
func (r *Reader) Close() {
	if r.dir != nil {
		_ = r.dir.Close() // Nothing was written.
		r.dir = nil
	}
}

// Text returns a file's decoded text, which is valid until the next read.
func (r *Reader) Text(file File) ([]byte, error) { return r.decode(file, MaxSize) }

// Head returns enough of the text to date it. It fails for the same files as Text.
func (r *Reader) Head(file File) ([]byte, error) { return r.decode(file, 0) }

func (r *Reader) decode(file File, enough int) ([]byte, error) {
	raw, err := r.read(file, enough)
	if err == nil {
		if text, ok := document.Decode(raw); ok {
			return text, nil
		}
		err = ErrBinary
	}
	return nil, fmt.Errorf("read %s: %w", file.Path, err)
}

// read returns the whole file, or more than enough bytes from its start.
func (r *Reader) read(file File, enough int) ([]byte, error) {
	opened, err := r.open(file.Path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()

	// The first read is short, so that a large binary file costs little.
	const firstRead = 8 * document.SniffSize
	r.buffer = r.buffer[:0]
	for want := firstRead; ; want = max(int(file.Size)+1, 2*len(r.buffer)) - len(r.buffer) {
		// Once it has the size that was listed, another read would only learn of the end.
		have := len(r.buffer)
		r.buffer = slices.Grow(r.buffer, want)
		n, err := io.ReadAtLeast(opened, r.buffer[have:][:want], min(want, max(int(file.Size)-have, 1)))
		r.buffer = r.buffer[:have+n]
		switch {
		case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		case n < want:
			return r.buffer, nil
		case !document.IsText(r.buffer):
			return nil, ErrBinary
		case max(int64(len(r.buffer)), file.Size) > MaxSize:
			return nil, ErrTooLarge
		case len(r.buffer) > enough:
			return r.buffer, nil
		}
	}
}

func (r *Reader) open(name string) (fs.File, error) {
	if r.folder.root == nil {
		return r.folder.files.Open(name)
	}
	if dir := path.Dir(name); r.dir == nil || dir != r.dirPath {
		r.Close()
		root, err := r.folder.root.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		r.dir, r.dirPath = root, dir
	}
	// Without O_NONBLOCK, a pipe put in the file's place would hang the search.
	return r.dir.OpenFile(path.Base(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
