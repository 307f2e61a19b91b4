apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
# By class, all pods with no request would share a hundredth of a processor that is
# always busy, and their containers would run into containerd's timeouts as they start.
cgroupsPerQOS: false
enforceNodeAllocatable: []
tlsCertFile: /node/serving.pem
tlsPrivateKeyFile: /node/serving.pem
authentication:
  x509: {clientCAFile: /node/ca.crt}
resolvConf: ""
# Measuring each pod's use of the disk costs much of an emulated processor.
localStorageCapacityIsolation: false
# Nothing answers there. With no address at all, the kubelet's warnings
# would use up each pod's allowance of events, and hide the ones that matter.
clusterDNS: [10.96.0.10]
