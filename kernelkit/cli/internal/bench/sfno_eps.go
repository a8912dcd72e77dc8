package bench

// The larger rows have small batches, because all sides hold their memory at once.
func init() {
	register(kind{name: "sfno-eps", order: 3, environment: networkPeers, script: "networks.py", rows: []row{
		training("sFNO+eps v1 training, batch 8, 73x73", sfnoEps1.on(8, 64, 64), twinPeers...),
		training("sFNO+eps v2 training, batch 4, 73x73", sfnoEps2.on(4, 64, 64), twinPeers...),
		training("sFNO+eps v1 training, batch 4, 137x137", sfnoEps1.oneOutput().on(4, 128, 128), twinPeers...),
		prediction("sFNO+eps v1 prediction, batch 8, 73x73", sfnoEps1.on(8, 64, 64), twinPeers...),
	}})
}
