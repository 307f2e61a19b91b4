package spec_test

import "testing"

func TestServices(t *testing.T) {
	const port = `"ports": [{"containerPort": 80}], `
	const balancer = port + `"service": {"type": "LoadBalancer", `
	checkSpecs(t, map[string]string{
		`"service": {"sessionAffinity": "ClientIP"}`:                             "spec.service",
		`"service": {"publishNotReadyAddresses": false}`:                         "",
		port + `"service": {"externalTrafficPolicy": "Local"}`:                   "spec.service.externalTrafficPolicy",
		port + `"service": {"loadBalancerSourceRanges": ["192.0.2.0/24"]}`:       "spec.service.loadBalancerSourceRanges",
		balancer + `"loadBalancerSourceRanges": ["2001:db8::/32", "192.0.2.1"]}`: "spec.service.loadBalancerSourceRanges[1]",
		balancer + `"externalTrafficPolicy": "Local"}`:                           "",
	})
	checkSpecs(t, map[string]string{
		`"service": {"name": "front"}`:                             "spec.service",
		`"service": {"enabled": true, "headless": true}`:           "",
		port + `"service": {"headless": true, "type": "NodePort"}`: "spec.service.headless",
		`"ports": [{"containerPort": 80, "nodePort": 30000}]`:      "spec.ports[0].nodePort",
		`"service": {"type": "NodePort"}, "ports": [{"containerPort": 53, "nodePort": 30000}, {"containerPort": 53, "protocol": "UDP", "nodePort": 30000}]`: "",
		`"service": {"type": "NodePort"}, "ports": [{"containerPort": 53, "nodePort": 30000}, {"containerPort": 54, "protocol": "UDP", "nodePort": 30000}]`: "spec.ports[1].nodePort",
	})
}

func TestRoutes(t *testing.T) {
	const ports = `"ports": [{"name": "http", "containerPort": 80}, {"name": "dns", "containerPort": 53, "protocol": "UDP"}, {"containerPort": 81, "expose": false}], `
	checkSpecs(t, map[string]string{
		ports + `"routes": [{"host": "a.com"}, {"host": "*.a.com", "port": "http"}, {"host": "a.com", "path": "/a", "port": 80}]`: "",
		ports + `"routes": [{"host": "a.com", "path": "/a"}, {"host": "a.com", "path": "/a/"}]`:                                   "spec.routes[1]",
		ports + `"routes": [{"host": "a.com", "port": "dns"}]`:                                                                    "spec.routes[0].port",
		ports + `"routes": [{"host": "a.com", "port": 81}]`:                                                                       "spec.routes[0].port",
		ports + `"routes": [{"host": "a.com", "port": "80"}]`:                                                                     "spec.routes[0].port",
		ports + `"routes": [{"host": "a.com"}], "service": {"enabled": false}`:                                                    "spec.routes[0].port",
		ports + `"routes": [{"host": "192.0.2.1"}]`:                                                                               "spec.routes[0].host",
		ports + `"routes": [{"host": "a.com", "path": "/a/../b"}]`:                                                                "spec.routes[0].path",
		`"routes": [{"host": "a.com"}]`:                                                                                           "spec.routes[0].port",
	})
}

func TestARouteTakesTheTCPPortOfANumberThatIsAlsoUDP(t *testing.T) {
	const both = `"ports": [{"containerPort": 443, "protocol": "UDP"}, {"containerPort": 443}], `
	checkSpecs(t, map[string]string{
		both + `"routes": [{"host": "a.test"}]`:                "",
		both + `"routes": [{"host": "a.test", "port": 443}]`:   "",
		both + `"routes": [{"host": "a.test", "port": 443.5}]`: "spec.routes[0].port",
		both + `"routes": [{"host": "a.test", "port": ""}]`:    "spec.routes[0].port",
	})
}

func TestRolloutSettingsAreValidBesideTheirDefaults(t *testing.T) {
	checkSpecs(t, map[string]string{
		`"rollout": {"deadlineSeconds": 5}`:                       "",
		`"rollout": {"deadlineSeconds": 5, "minReadySeconds": 5}`: "spec.rollout.deadlineSeconds",
		`"rollout": {"maxSurge": 0}`:                              "",
		`"rollout": {"maxUnavailable": 0}`:                        "",
		`"rollout": {"maxSurge": "0%", "maxUnavailable": 0}`:      "spec.rollout.maxUnavailable",
	})
}
