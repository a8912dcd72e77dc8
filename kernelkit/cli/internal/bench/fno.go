package bench

import "github.com/oplab/oplab/operators"

// The paper's grids are 64² and 128², padded to the prime sizes 73² and 137².
func init() {
	peers := append([]string{"neuraloperator"}, twinPeers...)
	unpadded := fno // the FFT's best case
	unpadded.ours, unpadded.Padding = operators.FNO{Periodic: true}, 0
	register(kind{name: "fno", order: 2, environment: networkPeers, script: "networks.py", rows: []row{
		training("FNO training, batch 16, 73x73", fno.on(16, 64, 64), peers...),
		training("FNO training, batch 8, 137x137", fno.oneOutput().on(8, 128, 128), peers...),
		training("FNO training, batch 16, unpadded 64x64", unpadded.on(16, 64, 64), peers...),
		prediction("FNO prediction, batch 16, 73x73", fno.on(16, 64, 64), peers...),
	}})
}
