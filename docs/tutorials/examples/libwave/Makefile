PREFIX = /usr/local

libwave.a: wave.o
	$(AR) rcs $@ $^

wave.o: wave.h targets.inc

targets.inc: targets.txt
	xxd -i < $< > $@

install: libwave.a
	install -D -m 644 libwave.a $(DESTDIR)$(PREFIX)/lib/libwave.a
	install -D -m 644 wave.h $(DESTDIR)$(PREFIX)/include/wave.h

clean:
	rm -f libwave.a wave.o targets.inc
