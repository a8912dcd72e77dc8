package kernels

// operation is what an instruction does to its operands o0 … o5, which are m×n unless it says
// otherwise. Operand 3 is an addend, which may be left out. The order is that of program.h.
type operation int

const (
	opProduct    operation = iota // o0 = o1·o2 + o3 over k terms, with o1 transposed if the setting is 1
	opCopy                        // o0 = o1 + o3
	opTranspose                   // o0 = o1ᵀ
	opSubtract                    // o0 = o1 − o2, where o1 may be left out
	opMultiply                    // o0 = o1 ⊙ o2 + o3
	opGELU                        // o0 = GELU(o1), and o4 its slope
	opReLU                        // o0 = max(o1, 0)
	opReLUBack                    // o0 = o1 where o2 > 0, + o3
	opNorm                        // o4 = (o1 − mean)·o5, o0 = o4 ⊙ o2 + o3, for o5 = 1/√(variance + setting); k = 1 says that the mean is 0
	opNormBack                    // o0 = the gradient at a norm's input + o3, from o1 at its output, with o2, o4 and o5 as above
	opColumnSums                  // o0 = the sum of the rows of o1 ⊙ o2, + o3
	opTurn                        // o0 = o1 turned in halves of k channels by cosines o2 and sines o4·setting
	opFold                        // o0, o4 = the sums and differences of o1's rows k + i and k − i, for i ≤ m/2; after a ReLU if the setting is 1
	opUnfold                      // the adjoint: o0's rows k ± i = o1 ± o2, + o3
)

const addend = 3

// freshness says on which tiles a sum starts anew.
type freshness int

const (
	firstOfPart freshness = iota + 1
	firstOfGroup
	firstGroup // of a part
)

type instruction struct {
	operation
	m, n, k, setting int
	fresh            freshness
	operands         [6]matrix
}

// place is a matrix's first entry. It moves with the tile's group, first row and part.
type place struct {
	buffer                            *buffer
	offset, perGroup, perRow, perPart int
}

// matrix is a view of a buffer. A size or stride below 0 stands for so many times the tile's
// rows, and a stride of 0 repeats one row. The zero value is an operand that is left out.
type matrix struct {
	place
	rows, columns, stride int
}

func (m matrix) exists() bool { return m.buffer != nil }

// resolved is where m really lies.
func (m matrix) resolved() matrix {
	if m.exists() && m.buffer.into.exists() {
		return m.buffer.into
	}
	return m
}

// block is the part of m that starts at a row and a column.
func (m matrix) block(row, column, rows, columns int) matrix {
	m.offset, m.rows, m.columns = m.offset+row*m.stride+column, rows, columns
	return m
}

// buffer is an argument or a result of the call, or a register: room of one thread for one tile.
type buffer struct {
	index int
	// A register has floats, and then either an offset in the thread's room, or lies in another matrix.
	floats, offset int
	into           matrix
}

// overwrites reports whether operand 0 may share its memory with the operand in slot.
func (i instruction) overwrites(slot int) bool {
	from, to := i.operands[slot], i.operands[0]
	if i.operation == opTranspose || i.operation == opColumnSums || i.operation == opFold || i.operation == opUnfold || from.offset != 0 || from.stride != to.stride || from.buffer.floats != to.buffer.floats {
		return false
	}
	if i.operation == opProduct {
		return slot == addend && from.buffer != i.operands[1].buffer && from.buffer != i.operands[2].buffer
	}
	return slot == 1 || slot == addend
}
