PREFIX = /usr/local
LDLIBS = -lwave

wavesize: wavesize.c

install: wavesize
	install -D wavesize $(DESTDIR)$(PREFIX)/bin/wavesize

clean:
	rm -f wavesize
