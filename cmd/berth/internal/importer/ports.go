package importer

import (
	"cmp"
	"regexp"
	"slices"

	"berth.dev/berth/internal/ports"
	"berth.dev/berth/internal/yamltree"
)

// namesProtocol matches the names of ports that choose a protocol in Istio.
var namesProtocol = regexp.MustCompile(`^(http2?|https|grpc|tcp|tls|udp|mongo|mysql|redis)(-|$)`)

// socket is a port's number and protocol. TCP, being the default, is empty.
type socket struct {
	number   int
	protocol string
}

func socketOf(port tree) socket {
	number, _ := port["containerPort"].(int)
	return socket{number, port.text("protocol")}
}

func (s socket) isOf(port tree) bool { return socketOf(port) == s }

// carryPorts makes the app's ports, each of which is both a container's and the
// Service's. Where that declares more or less than the main container did, the
// patch puts it right, or adoption would restart the pods.
func (d *draft) carryPorts(to target, main container, service *service) {
	at, replace := main.at.field("ports"), false
	for i, declared := range main.fields.list("ports") {
		if slices.ContainsFunc(to.fields.list("ports"), socketOf(declared).isOf) {
			replace = true
			d.notes.add(Patched, at.index(i), "repeats a port, which a spec cannot; remove one")
			continue
		}
		port := tree{}
		for _, key := range declared.keys() {
			if key == "name" || key == "containerPort" || key == "protocol" {
				port[key] = declared[key]
			} else {
				replace = true
				d.notes.add(Patched, at.index(i).field(key), "a spec has no such field")
			}
		}
		if service != nil {
			port["expose"] = false
		}
		d.require(yamltree.IndexPath("spec.ports", to.fields.add("ports", port)), at.index(i))
	}

	switch own := to.fields.list("ports"); {
	case service != nil:
		for _, added := range d.exposePorts(to, service) {
			// A patch knows a port by its number alone.
			replace = replace || slices.ContainsFunc(own, func(port tree) bool { return port["containerPort"] == added.number })
			to.patch.add("ports", tree{"containerPort": added.number, patchDirective: "delete"})
		}
	case len(own) > 0:
		d.app.set("spec.service.enabled", false)
	}
	if replace {
		to.patch["ports"] = replacing(main.fields["ports"].([]any))
	}
	if to.patch["ports"] != nil && hasScatteredNumber(main.fields.list("ports")) {
		d.notes.add(Changed, at, "the patch puts ports with one number next to each other, so adoption restarts the pods once")
	}
}

func hasScatteredNumber(declared []tree) bool {
	var numbers []int
	for _, port := range declared {
		numbers = append(numbers, socketOf(port).number)
	}
	numbers = slices.Compact(numbers)
	slices.Sort(numbers)
	return len(slices.Compact(numbers)) < len(numbers)
}

// exposePorts returns the ports that it had to add to the main container's.
func (d *draft) exposePorts(to target, service *service) (added []socket) {
	for _, exposed := range service.ports {
		i := slices.IndexFunc(to.fields.list("ports"), exposed.target.isOf)
		if i < 0 {
			port := tree{"containerPort": exposed.target.number}
			port.set("protocol", exposed.target.protocol)
			port.set("name", exposed.fields.text("targetPort"))
			i, added = to.fields.add("ports", port), append(added, exposed.target)
			d.trace(yamltree.IndexPath("spec.ports", i), service.at(""))
			if !exposed.declared {
				d.notes.add(Patched, exposed.at, "no container declares port %d, and an app's would; the patch undoes that, and removing it costs one restart", exposed.target.number)
			}
		}
		port := to.fields.list("ports")[i]
		delete(port, "expose")
		for field, value := range exposed.settings(port.text("name"), d.adopt) {
			port.set(field, value)
			d.trace(yamltree.IndexPath("spec.ports", i)+"."+field, service.at(""))
		}
	}
	return added
}

// settings are the fields that put a port of a given name on the Service. They are nil where the default will do.
func (p servicePort) settings(name string, adopted bool) tree {
	settings := tree{"servicePort": nil, "servicePortName": nil, "appProtocol": p.fields["appProtocol"], "nodePort": p.fields["nodePort"]}
	if p.fields["port"] != p.target.number {
		settings["servicePort"] = p.fields["port"]
	}
	number, _ := p.fields["port"].(int)
	switch own := p.fields.text("name"); {
	case own != "" && own != cmp.Or(name, ports.DefaultName(int32(number), p.target.protocol)):
		settings["servicePortName"] = own
	// The Service's port would take the container's name for it, and Istio would read a protocol from that.
	case own == "" && !adopted && namesProtocol.MatchString(name):
		settings["servicePortName"] = ports.DefaultName(int32(number), p.target.protocol)
	}
	if p.assigned {
		settings["nodePort"] = nil
	}
	return settings
}
