package manifest

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// flaw is a mistake that keeps a whole file from being read.
type flaw struct {
	line    int
	message string
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeText returns content as UTF-8, with plain line feeds and no byte order marks.
func decodeText(content []byte) (string, *flaw) {
	if len(content) > maxFileBytes {
		return "", &flaw{message: "is larger than 32 MiB; split it into several files"}
	}
	if order, ok := utf16Order(content); ok {
		var err error
		if content, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(content); err != nil {
			return "", &flaw{message: "is not valid UTF-16; save it as UTF-8"}
		}
	}
	text := lineEnds.Replace(string(content))
	// Files that were joined with cat keep a mark at the start of each.
	text = strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\n\ufeff", "\n")
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", &flaw{i + 1, "is not UTF-8 or UTF-16 text; save the file as UTF-8"}
		}
	}
	return text, nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero half of a first ASCII character.
func utf16Order(content []byte) (order unicode.Endianness, ok bool) {
	switch {
	case len(content) < 2:
		return order, false
	case bytes.HasPrefix(content, []byte{0xFF, 0xFE}) || content[1] == 0:
		return unicode.LittleEndian, true
	case bytes.HasPrefix(content, []byte{0xFE, 0xFF}) || content[0] == 0:
		return unicode.BigEndian, true
	default:
		return order, false
	}
}
