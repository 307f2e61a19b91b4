package logs

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"time"
)

// position is a place in one container's log. It holds across restarts, as each run's lines are later than the last's.
//
// Kubernetes can start a log only at a whole second. Lines can also share a time, and those of standard output and
// standard error can be slightly out of order. So a position counts lines from the first that has the latest time so far.
type position struct {
	// at is that time, in nanoseconds.
	at int64
	// count is how many lines are behind the position, from that one on. With 0, it is before the first line that is at least so late.
	count uint16
}

// allOfThatTime is the count of a position that is before the first later line.
const allOfThatTime = math.MaxUint16

// after returns the position after one more line.
func (p position) after(at int64) position {
	if at > p.at {
		return position{at, 1}
	}
	return position{p.at, min(p.count, allOfThatTime-1) + 1}
}

// seeker passes over the lines before a position, in a log that is read from some time before it.
type seeker struct {
	to      position
	skipped uint16
	// arrived says that the next line is new. overshot says that the log lacked the position's line.
	arrived, overshot bool
}

// isNew is called for each line in turn.
func (s *seeker) isNew(at int64) bool {
	switch {
	case s.arrived:
		return true
	case s.skipped == 0 && at < s.to.at:
		return false
	case s.to.count == 0 || at > s.to.at:
		s.arrived, s.overshot = true, s.to.count > 0 && s.skipped == 0
		return true
	}
	s.skipped++
	s.arrived = s.skipped == s.to.count
	return false
}

// key stands for one container of one pod.
type key [5]byte

func keyOf(pod, container string) key {
	sum := sha256.Sum256([]byte(pod + "/" + container))
	return key(sum[:len(key{})])
}

// A cursor is a header and then one record for each container. Each is 15 bytes, which are a whole number of
// base64 characters. So a line changes only its own record, however many there are.
const (
	cursorVersion = 1
	recordBytes   = 15
	recordChars   = recordBytes / 3 * 4
)

var cursorEncoding = base64.RawURLEncoding.Strict()

// cursor is all that it takes to resume a stream. No one clock orders the lines of several nodes, so it has a position for each container.
type cursor struct {
	// since is the earliest time to read, in nanoseconds, and began is when the first stream did.
	since int64
	began time.Time

	keys      []key
	positions map[key]position
	text      []byte
}

func newCursor(since int64, began time.Time) *cursor {
	header := binary.BigEndian.AppendUint64([]byte{cursorVersion}, uint64(since))
	header = append(header, binary.BigEndian.AppendUint64(nil, uint64(began.Unix()))[2:]...)
	return &cursor{since: since, began: began.Truncate(time.Second), positions: map[key]position{}, text: cursorEncoding.AppendEncode(nil, header)}
}

func parseCursor(text string) (_ *cursor, ok bool) {
	data, err := cursorEncoding.DecodeString(text)
	if err != nil || len(data) == 0 || len(data)%recordBytes != 0 || data[0] != cursorVersion {
		return nil, false
	}
	began := binary.BigEndian.Uint64(slices.Concat([]byte{0, 0}, data[9:recordBytes]))
	c := newCursor(int64(binary.BigEndian.Uint64(data[1:])), time.Unix(int64(began), 0))
	for record := range slices.Chunk(data[recordBytes:], recordBytes) {
		c.set(key(record), position{int64(binary.BigEndian.Uint64(record[5:])), binary.BigEndian.Uint16(record[13:])})
	}
	return c, true
}

func (c *cursor) String() string { return string(c.text) }

func (c *cursor) has(k key) bool {
	_, ok := c.positions[k]
	return ok
}

func (c *cursor) set(k key, p position) {
	if !c.has(k) {
		c.keys, c.text = append(c.keys, k), append(c.text, make([]byte, recordChars)...)
	}
	c.positions[k] = p
	var record [recordBytes]byte
	copy(record[:], k[:])
	binary.BigEndian.PutUint64(record[5:], uint64(p.at))
	binary.BigEndian.PutUint16(record[13:], p.count)
	cursorEncoding.Encode(c.text[recordChars*(1+slices.Index(c.keys, k)):], record[:])
}

func (c *cursor) remove(k key) {
	if i := slices.Index(c.keys, k); i >= 0 {
		c.keys, c.text = slices.Delete(c.keys, i, i+1), slices.Delete(c.text, recordChars*(i+1), recordChars*(i+2))
		delete(c.positions, k)
	}
}
