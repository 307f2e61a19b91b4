package cluster

import "path/filepath"

const (
	auditedGroup    = "berth:audited"
	auditPolicyFile = "audit-policy.yaml"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted, Panic]
rules:
- level: Metadata
  userGroups: ["` + auditedGroup + `"]
  verbs: [create, update, patch, delete, deletecollection]
`

// prepareAudit writes the audit policy and returns the API server's flags for it.
func (c *Cluster) prepareAudit(logFile string) ([]string, error) {
	if logFile == "" {
		return nil, nil
	}
	logFile, err := filepath.Abs(logFile)
	if err != nil {
		return nil, err
	}
	return []string{
		"--audit-policy-file=" + c.dir.File(auditPolicyFile),
		"--audit-log-path=" + logFile,
		"--audit-log-mode=blocking",
		"--audit-log-maxsize=10000", // in MB: rotation would hide lines from whoever counts them
	}, c.write(auditPolicyFile, []byte(auditPolicy))
}
