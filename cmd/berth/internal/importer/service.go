package importer

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// service is the Service that an app has joined.
type service struct {
	*object
	ports []servicePort
}

type servicePort struct {
	fields tree
	at     place
	target socket
	// declared is set if some container has the target among its ports.
	declared bool
	// assigned is set if the cluster chose the node port.
	assigned bool
}

// targets reports whether the Service, which may be nil, sends traffic to a container.
func (s *service) targets(c container) bool {
	return s != nil && slices.ContainsFunc(s.ports, func(port servicePort) bool {
		return slices.ContainsFunc(c.fields.list("ports"), port.target.isOf)
	})
}

// joinService returns nil if no Service can be the app's. One that a spec cannot
// describe in full stays as it is, since half of it would move or expose traffic.
func (d *draft) joinService() (joined *service) {
	candidates := slices.DeleteFunc(d.in.all("Service", d.deployment), func(o *object) bool {
		return !d.deployment.pods.match(o.fields.child("spec.selector"))
	})
	slices.SortStableFunc(candidates, func(a, b *object) int { return cmp.Compare(d.rank(a), d.rank(b)) })
	for _, o := range candidates {
		s := &service{object: o}
		why := cmp.Or(d.objectToSharing(s), d.objectToSettings(s), d.resolvePorts(s))
		if why == nil && joined != nil {
			why = o.at("").objectf("an app has one Service, which is %s, and this one still selects the same pods", joined.name)
		}
		if d.join(o, why) {
			joined = s
			d.carryService(s)
		}
	}
	return joined
}

// rank is lowest for the Service that is most likely the main one.
func (d *draft) rank(o *object) int {
	switch {
	case o.name == d.deployment.name:
		return 0
	case !isHeadless(o):
		return 1
	default:
		return 2
	}
}

func isHeadless(o *object) bool { return o.fields.get("spec.clusterIP") == corev1.ClusterIPNone }

func (d *draft) objectToSharing(s *service) *objection {
	at := s.at("spec.selector")
	own := s.fields.child(at.path)
	if d.in.neighbour(d.deployment, func(p pods) bool { return p.match(own) && !p.passing }) != nil {
		return at.objectf("several workloads share it, and it still selects the same pods")
	}
	if other := d.in.neighbour(d.deployment, func(p pods) bool { return p.match(d.appSelector()) && !p.match(own) }); other != nil {
		return at.objectf("with the Deployment's selector, it would also reach the pods of %s", other.title())
	}
	return nil
}

func (d *draft) objectToSettings(s *service) *objection {
	if extra := s.extraSettings(); len(extra) > 0 && !d.adopt {
		return s.at("spec").field(extra[0]).objectf("has no field in a spec, and only --adopt would keep it")
	}
	if len(s.fields.list("spec.ports")) == 0 && !isHeadless(s.object) {
		return s.at("spec").objectf("has no ports")
	}
	return nil
}

// sameSettings are those that a spec has under the same name.
var sameSettings = []string{
	"type", "sessionAffinity", "externalTrafficPolicy", "internalTrafficPolicy", "loadBalancerSourceRanges", "publishNotReadyAddresses",
}

// extraSettings are those that a spec cannot hold.
func (s *service) extraSettings() []string {
	settings := s.fields.child("spec")
	carried := append([]string{"selector", "ports"}, sameSettings...)
	if s.isLive() || isHeadless(s.object) {
		carried = append(carried, "clusterIP", "clusterIPs")
	}
	if s.isLive() {
		carried = append(carried, "healthCheckNodePort")
		if settings["ipFamilyPolicy"] == nil {
			carried = append(carried, "ipFamilies")
		}
	}
	return settings.keys(carried...)
}

func (d *draft) resolvePorts(s *service) *objection {
	var declared []tree
	for _, c := range slices.Concat(d.containers("containers"), d.containers("initContainers")) {
		if c.list == "containers" || c.fields["restartPolicy"] != nil {
			declared = append(declared, c.fields.list("ports")...)
		}
	}
	for i, fields := range s.fields.list("spec.ports") {
		port := servicePort{fields: fields, at: s.at("spec.ports").index(i), assigned: s.wasAssigned(fields["nodePort"])}
		port.target.protocol = fields.text("protocol")
		switch target := cmp.Or(fields["targetPort"], fields["port"]).(type) {
		case int:
			port.target.number = target
		case string:
			named := slices.IndexFunc(declared, func(p tree) bool { return p["name"] == target && p.text("protocol") == port.target.protocol })
			if named < 0 {
				return port.at.field("targetPort").objectf("no container has a port of this name")
			}
			port.target = socketOf(declared[named])
		}
		switch {
		case fields["port"] == nil:
			return port.at.objectf("has no port number")
		case slices.ContainsFunc(s.ports, func(other servicePort) bool { return other.target == port.target }):
			return port.at.objectf("is a second port for target %d, and an app's Service has one for each", port.target.number)
		}
		port.declared = slices.ContainsFunc(declared, port.target.isOf)
		s.ports = append(s.ports, port)
	}
	return nil
}

// wasAssigned reports whether kubectl's record shows that nobody asked for a node port.
func (s *service) wasAssigned(nodePort any) bool {
	var applied corev1.Service
	record, _ := s.fields.child("metadata.annotations")[corev1.LastAppliedConfigAnnotation].(string)
	return json.Unmarshal([]byte(record), &applied) == nil &&
		!slices.ContainsFunc(applied.Spec.Ports, func(port corev1.ServicePort) bool { return int(port.NodePort) == nodePort })
}

func (d *draft) carryService(s *service) {
	d.trace("spec.service", s.at(""))
	if s.name != d.id {
		d.app.set("spec.service.name", s.name)
	}
	for _, key := range sameSettings {
		at := s.at("spec").field(key)
		if d.refusal(at) != "" {
			d.noteInherited(at)
			continue
		}
		d.app.set("spec.service."+key, s.fields.get(at.path))
		if d.adopt && key != "type" {
			d.trace("spec.service."+key, at) // Adoption keeps one that a spec refuses, so the Service need not stay for it.
		}
	}
	if isHeadless(s.object) {
		d.app.set("spec.service.headless", true)
	}
	if len(s.ports) == 0 {
		d.app.set("spec.service.enabled", true)
	}
	for _, key := range s.extraSettings() {
		d.noteInherited(s.at("spec").field(key))
	}
	own, apps := s.fields.child("spec.selector"), d.appSelector()
	// Adoption keeps a selector that shares a key with the app's.
	kept := d.adopt && len(own.keys(apps.keys()...)) < len(own)
	if !kept && !maps.Equal(own, apps) {
		d.notes.add(Changed, s.at("spec.selector"), "becomes the Deployment's selector; check that it is not meant to reach pods that these files lack")
	}
}
