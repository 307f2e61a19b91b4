package faults

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *system) makeFolders() {
	var err error
	s.logDir, err = os.MkdirTemp("", "berth-faults-logs-")
	require.NoError(s.t, err)
	s.workDir, err = os.MkdirTemp("", "berth-faults-")
	require.NoError(s.t, err)
	// Under root, Postgres runs as another user.
	require.NoError(s.t, os.Chmod(s.workDir, 0o711))
}

// keep writes a value beside the logs.
func (s *system) keep(name string, value any) {
	data, err := json.MarshalIndent(value, "", " ")
	if assert.NoError(s.t, err) {
		assert.NoError(s.t, os.WriteFile(filepath.Join(s.logDir, name), data, 0o600))
	}
}

func (r *run) keepHistory() { r.keep("history.json", r.history.snapshot()) }

func (s *system) keepInfrastructureLogs() {
	logs, _ := filepath.Glob(filepath.Join(s.workDir, "*", "*.log")) // The pattern is valid.
	for _, log := range logs {
		if data, err := os.ReadFile(log); assert.NoError(s.t, err) {
			assert.NoError(s.t, os.WriteFile(filepath.Join(s.logDir, filepath.Base(log)), data, 0o600))
		}
	}
}
