package node

import (
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/reason"
)

// moving is a tag that nodes pull again for every container.
const moving = "latest"

func movedTag(t *trial) {
	staging, production := t.newApp("-staging"), t.newApp("-production")
	image, tested := t.registry.push(t.T, t.name, moving, "tested")
	staging.create(image, "replicas: 1")
	production.create(t.image(first), "replicas: 1")
	_, untested := t.registry.push(t.T, t.name, moving, "untested")
	require.NotEqual(t, tested, untested)

	t.berth(t, "promote", production.path(), "--from", staging.environment)
	production.requireRunning("tested", tested)
	require.Equal(t, image, production.get().GetSpec().GetImage())

	staging.deploy(t.image(first))
	t.berth(t, "rollback", staging.path())
	staging.requireRunning("tested", tested)
	require.Equal(t, image, staging.get().GetSpec().GetImage())
}

func mixedImages(t *trial) {
	web := t.newApp("")
	image, _ := t.registry.push(t.T, t.name, moving, "older")
	web.create(image, "replicas: 1")
	_, newer := t.registry.push(t.T, t.name, moving, "newer")

	t.berth(t, "scale", web.path(), "2")
	web.untilProblem(reason.MixedImages)

	t.berth(t, "restart", web.path())
	web.requireRunning("newer", newer)
	require.Empty(t, web.get().GetStatus().GetProblems())
}
