//go:build !(amd64 || arm64) || purego

package kernel

const vectorised = false

var (
	tileVector     = tilePlain
	dotVector      = dotPlain
	dotBytesVector = dotBytesPlain
)
