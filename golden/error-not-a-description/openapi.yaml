services:
  historian: {image: historian}
