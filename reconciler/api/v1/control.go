package v1

// Control holds what the workload needs beyond the API's spec. It is part of the
// spec so that the generation covers it.
type Control struct {
	// The intent that this object mirrors. Only the mirror sets it.
	Intent *Intent `json:"intent,omitempty"`

	// What becomes of the app's objects when this one is deleted. The mirror sets
	// it just before; without it, deleting a mirrored object leaves the app running.
	Deletion *Deletion `json:"deletion,omitempty"`

	// Any change of this text replaces every pod.
	RestartStamp string `json:"restartStamp,omitempty"`

	// The digest that pods run, even if the image's tag has moved.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]+:[a-f0-9]{32,128}$`
	PinnedDigest string `json:"pinnedDigest,omitempty"`

	// For each name of a Secret in the spec, the Secret that stands in for it. The
	// mirror names the version of each of Berth's secrets here.
	Secrets map[string]string `json:"secrets,omitempty"`

	// Whether the app's objects are left alone.
	Paused bool `json:"paused,omitempty"`

	// Whether this spec undoes a later one, and so does not wait for dependsOn.
	Rollback bool `json:"rollback,omitempty"`

	// What serves the routes. Default: the cluster's Ingress class.
	Routing *Routing `json:"routing,omitempty"`

	// What is asked of the app's canary, beyond rollout.canary.
	// +optional
	Canary CanaryControl `json:"canary,omitzero"`
}

// Intent identifies an app in Berth's API, and one generation of it.
type Intent struct {
	// The app's resource name.
	Name string `json:"name"`
	// The app's uid.
	UID string `json:"uid"`
	// The app's generation.
	Generation int64 `json:"generation"`
}

// Deletion says what becomes of a deleted app's objects.
type Deletion struct {
	// They keep running, and are no longer Berth's.
	Orphan bool `json:"orphan,omitempty"`

	// The app's storage is deleted too.
	DeleteStorage bool `json:"deleteStorage,omitempty"`
}

// Routing says what serves routes.
type Routing struct {
	// Routes become an Ingress of this class.
	IngressClass *string `json:"ingressClass,omitempty"`

	// Routes become HTTPRoutes on this Gateway.
	Gateway *GatewayReference `json:"gateway,omitempty"`

	// The default of rollout.drainSeconds.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=3600
	DrainSeconds *int32 `json:"drainSeconds,omitempty"`
}

// GatewayReference names a Gateway of the Gateway API.
type GatewayReference struct {
	// The Gateway's name.
	Name string `json:"name"`

	// Default: the app's.
	Namespace string `json:"namespace,omitempty"`

	// The one listener to use.
	SectionName string `json:"sectionName,omitempty"`
}

// IntentUID returns the uid of the intent that this object mirrors, or "" if it
// was made by hand. The status remembers it, in case an edit removed spec.control.
func (a *AppService) IntentUID() string {
	if intent := a.Spec.Control.Intent; intent != nil {
		return intent.UID
	}
	return a.Status.IntentUID
}

// Mirrored reports whether this object came from Berth's API.
func (a *AppService) Mirrored() bool { return a.IntentUID() != "" }

// Identity tells this app from others of the same name. A mirrored app keeps it
// when its AppService is deleted and made again.
func (a *AppService) Identity() string {
	if a.Mirrored() {
		return a.IntentUID()
	}
	return string(a.UID)
}

// AppGeneration is the generation as the app's author counts it: the intent's,
// or else this object's.
func (a *AppService) AppGeneration() int64 {
	if intent := a.Spec.Control.Intent; intent != nil {
		return intent.Generation
	}
	return a.Generation
}

// Observed reports whether the status is about the present spec.
func (a *AppService) Observed() bool { return a.Status.ObservedGeneration == a.Generation }
