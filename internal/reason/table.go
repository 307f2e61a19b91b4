package reason

// A container does not run, or does not keep running.
var (
	ImagePullFailed = define("IMAGE_PULL_FAILED", Retried, Spec,
		"Check image. A private registry also needs imagePullSecrets.")
	StartFailed = define("START_FAILED", Waiting, Spec,
		"The node cannot set up the pod. If this lasts, ask the cluster's operators.")
	CrashLoop = define("CRASH_LOOP", Waiting, Spec,
		"Check image, command, args and env.")
	OutOfMemory = define("OUT_OF_MEMORY", Waiting, Spec,
		"Raise resources.limits.memory.")
	ProbeFailing = define("PROBE_FAILING", Waiting, Spec,
		"Check that the probe asks what the app answers.")
	NotListening = define("NOT_LISTENING", Waiting, Spec,
		"Have the app listen on that port, on all addresses, or correct ports.")
	MixedImages = define("MIXED_IMAGES", Notice, Spec,
		"The tag has moved since the first pods started. Restart the app to run the new image everywhere, or name a digest in image.")
	JobFailed = define("JOB_FAILED", Notice, Spec,
		"Check the job's command, and the app's image and env. The job runs again at its next time.")
)

// A command that runs once has not succeeded.
var (
	PreDeployRunning = define("PRE_DEPLOY_RUNNING", Waiting, Spec,
		"The rollout starts once it has succeeded. Its output is in the logs of that task.")
	PreDeployFailed = define("PRE_DEPLOY_FAILED", Fatal, Spec,
		"No pod was changed. Deploy a fix, or restart the app to run it again.")
	TaskFailed = define("TASK_FAILED", Notice, Spec,
		"Read the task's logs. Berth does not run it again.")
	TaskNotStarted = define("TASK_NOT_STARTED", Notice, Spec,
		"Solve what the message names. A task that has not started after 10 minutes fails.")
	TaskLost = define("TASK_LOST", Notice, Cluster,
		"It may have run, in whole or in part. Check its effects before you run it again.")
)

// A pod is not created, or not placed on a node.
var (
	Unschedulable = define("UNSCHEDULABLE", Waiting, Spec,
		"Unless a node is on its way, check nodeSelector, tolerations, resources.requests and the zone of any storage.")
	QuotaExceeded = define("QUOTA_EXCEEDED", Waiting, Spec,
		"Ask for less, or ask the cluster's operators for a larger quota.")
	AdmissionDenied = define("ADMISSION_DENIED", Waiting, Spec,
		"Change the spec to meet the cluster's rule, or ask its operators for an exception.")
	MissingSecret = define("MISSING_SECRET", Waiting, Spec,
		"Have it created, or correct the name.")
	MissingConfigMap = define("MISSING_CONFIG_MAP", Waiting, Spec,
		"Have it created, or correct the name.")
	MissingServiceAccount = define("MISSING_SERVICE_ACCOUNT", Waiting, Spec,
		"Have it created, or correct serviceAccountName.")
	VolumePending = define("VOLUME_PENDING", Waiting, Spec,
		"Check that the claims which volumes and storage name exist, and that the cluster can give each a volume.")
)

// The app cannot be reached at its addresses.
var (
	RouteRejected = define("ROUTE_REJECTED", Fatal, Address,
		"Check routes against what the Gateway allows, or ask the cluster's operators.")
	AddressPending = define("ADDRESS_PENDING", Waiting, Address,
		"This usually takes a minute or two. If it lasts, check service.annotations, or ask the cluster's operators.")
	MissingIngressClass = define("MISSING_INGRESS_CLASS", Waiting, Address,
		"Ask an admin to correct the environment's routing, or the cluster's operators to install that Ingress controller.")
	RoutingUnavailable = define("ROUTING_UNAVAILABLE", Fatal, Address,
		"Ask the cluster's operators to install it, or change the environment's routing.")
)

// A canary has not passed.
var (
	CanaryFailed = define("CANARY_FAILED", Fatal, Spec,
		"The stable pods have all the traffic. Deploy a fix, roll back, or restart the app to try the steps again.")
	CanaryUnchecked = define("CANARY_UNCHECKED", Waiting, Spec,
		"The step waits for an answer. Check that the canary gets requests, and that the query matches what Prometheus has of its pods.")
)

// The rollout waits, or has given up.
var (
	DeadlineExceeded = define("DEADLINE_EXCEEDED", Waiting, Spec,
		"Solve any other problem first. If the app is only slow to start, raise rollout.deadlineSeconds.")
	DependencyNotReady = define("DEPENDENCY_NOT_READY", Waiting, Spec,
		"The rollout starts once it is ready. To go ahead without it, remove it from dependsOn.")
	Paused = define("PAUSED", Notice, Spec,
		"Resume it.")
	HandsOff = define("HANDS_OFF", Notice, Spec,
		"Someone with access to the cluster must remove the annotation.")
)

// The spec cannot be applied, or has no effect.
var (
	InvalidSpec = define("INVALID_SPEC", Fatal, Spec,
		"Change the field that the message names.")
	NameConflict = define("NAME_CONFLICT", Fatal, Spec,
		"Use another name, ask that object's owner to remove it, or set adopt to take it over.")
	StorageNotResized = define("STORAGE_NOT_RESIZED", Waiting, Spec,
		"The disk keeps its size. Ask the cluster's operators to let its storage class expand, or to raise the quota.")
	ScaledByOthers = define("SCALED_BY_OTHERS", Notice, Spec,
		"While it exists, autoscaling has no effect, and replicas only stops the app at 0 and starts it again.")
	AutoscalingInactive = define("AUTOSCALING_INACTIVE", Notice, Spec,
		"Set resources.requests for every container.")
	ObjectTerminating = define("OBJECT_TERMINATING", Waiting, Spec,
		"Berth makes it again once it is gone. If that takes long, ask the cluster's operators about its finalizers.")
)

// Only the cluster's operators or an admin can help.
var (
	ClusterDisconnected = define("CLUSTER_DISCONNECTED", Waiting, Cluster,
		"Running pods are not affected, and stored changes roll out when it connects. Ask the cluster's operators to check it.")
	ClusterError = define("CLUSTER_ERROR", Waiting, Spec,
		"Berth keeps trying. If this lasts, ask the cluster's operators to check its API server and the reconciler's permissions.")
	Stalled = define("STALLED", Fatal, Cluster,
		"Berth keeps trying, every few minutes. Ask the cluster's operators.")
	NamespaceNotServed = define("NAMESPACE_NOT_SERVED", Fatal, Cluster,
		"Ask the cluster's operators to add the namespace to the reconciler's --namespaces.")
	ReconcilerOutdated = define("RECONCILER_OUTDATED", Fatal, Spec,
		"Leave the new fields out, or ask the cluster's operators to upgrade the reconciler.")
	SecretUnavailable = define("SECRET_UNAVAILABLE", Fatal, Cluster,
		"What runs is not affected. Ask the server's operators to give it the key that secrets are encrypted with.")
	SecretNameTaken = define("SECRET_NAME_TAKEN", Fatal, Cluster,
		"To use Berth's secret, have the other Secret deleted from the namespace. To keep that one, run berth secret delete.")
	StoreBehindCluster = define("STORE_BEHIND_CLUSTER", Fatal, Cluster,
		"Ask an admin to run berth recover, which keeps what runs. Or apply the whole spec that should run.")
	HandEdited = define("HAND_EDITED", Fatal, Spec,
		"Make the change through the API. The edit is undone when the reconciler reaches the server.")
)
