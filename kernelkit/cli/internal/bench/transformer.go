package bench

func init() {
	register(kind{name: "transformer", order: 1, environment: networkPeers, script: "networks.py", rows: []row{
		training("thesis transformer training, batch 32, n = 201", thesisTransformer.on(32, 201), twinPeers...),
		training("small transformer training, batch 8, n = 201", smallTransformer.on(8, 201), twinPeers...),
		prediction("thesis transformer prediction, batch 32, n = 201", thesisTransformer.on(32, 201), twinPeers...),
	}})
}
