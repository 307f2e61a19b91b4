package logs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"time"
)

// maxLineBytes is how much of a line is kept.
const maxLineBytes = 16 << 10

// line is one line of a log. Its text is good only until the next is read.
type line struct {
	at        int64
	text      []byte
	truncated bool
}

func (l line) String() string { return strings.ToValidUTF8(string(l.text), "\uFFFD") }

// scanner reads a kubelet's lines, each of which begins with its time. It holds at most one, however long that is.
type scanner struct {
	reader *bufio.Reader
	// isInLine says that the rest of a line that was cut has yet to be passed over.
	isInLine bool
}

func newScanner(log io.Reader) *scanner {
	return &scanner{reader: bufio.NewReaderSize(log, len(time.RFC3339Nano)+len(" \r\n")+maxLineBytes)}
}

// mayBlock reports whether the next line may have to be waited for.
func (s *scanner) mayBlock() bool {
	buffered, _ := s.reader.Peek(s.reader.Buffered()) // That much is always there.
	return s.isInLine || bytes.IndexByte(buffered, '\n') < 0
}

// next returns io.EOF at the log's end. Of a log that breaks off it drops the last part of a line, which the next read gets whole.
func (s *scanner) next() (line, error) {
	for s.isInLine {
		_, err := s.reader.ReadSlice('\n')
		if s.isInLine = errors.Is(err, bufio.ErrBufferFull); err != nil && !s.isInLine {
			return line{}, err
		}
	}
	data, err := s.reader.ReadSlice('\n')
	if s.isInLine = errors.Is(err, bufio.ErrBufferFull); err != nil && !s.isInLine && (len(data) == 0 || !errors.Is(err, io.EOF)) {
		return line{}, err
	}
	data = bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\n")), []byte("\r"))
	stamp, text, _ := bytes.Cut(data, []byte(" "))
	var at time.Time
	if at.UnmarshalText(stamp) != nil {
		return line{}, kubeletError(line{text: data[:min(len(data), 300)]}.String())
	}
	return line{at: at.UnixNano(), text: text[:min(len(text), maxLineBytes)], truncated: len(text) > maxLineBytes}, nil
}

// kubeletError is a line with no time. A kubelet that has begun to answer can report a failure only as more of the log.
type kubeletError string

func (e kubeletError) Error() string { return string(e) }
