# The linker writes tally.linked, and Graft makes tally from that. So a rebuild always starts from an original.
GRAFT ?= graft
CFLAGS ?= -O2

tally: tally.linked ../training.txt
	"$(GRAFT)" optimize $< -o $@ -- ./$< ../training.txt

tally.linked: ../tally.c ../words.c ../words.h
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.c,$^) -o $@

.PHONY: clean
clean:
	rm -f tally tally.linked
