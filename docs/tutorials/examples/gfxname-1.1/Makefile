PREFIX = /usr/local

gfxname: gfxname.c names.inc
	$(CC) $(CFLAGS) -o $@ $<

names.inc: names.txt
	xxd -i < $< > $@

install: gfxname
	install -D gfxname $(DESTDIR)$(PREFIX)/bin/gfxname
